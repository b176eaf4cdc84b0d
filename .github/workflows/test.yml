name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Install the CPU build of PyTorch
        run: |
          python -m venv .venv
          .venv/bin/pip install --no-deps -c constraints.txt torch --index-url https://download.pytorch.org/whl/cpu
      - run: .ci/run
  laptops:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: python -m pip install -c constraints.txt -e ".[test]"
      - run: python -m pytest -q
      - run: python -m pytest -q --nbval-lax notebooks
