name: wordbyword
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu>=2.13 # for an NVIDIA GPU, write pytorch-gpu
  - charset-normalizer
  - ipywidgets
  - jupyterlab
  - jupytext
  - matplotlib-base>=3.11
  - nbclient
  - nbformat
  - nbval
  - nltk
  - numpy
  - pooch
  - pydantic
  - regex
  - safetensors
  - tqdm
  - pip
  - pip:
      - noto-cjk-sans-otc==0.0.1
      - opencc
      - pypinyin
      - sacrebleu
      - sentencepiece
      - -e .
