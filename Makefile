PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: lab test test-real test-slow test-cuda notebooks site benchmark

# LAB_OPTIONS=--ip=0.0.0.0 reaches it from outside a container. Jupyter's token stays on.
lab: .venv/.with-test
	$(BIN)/jupyter lab --allow-root --LabApp.default_url=/lab/tree/notebooks $(LAB_OPTIONS)

# The models are small, so two processes of one thread finish sooner than one of two.
test: .venv/.with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile --nbval-lax notebooks/

test-real: export WORDBYWORD_MODELS = real
test-real: .venv/.with-test
	$(BIN)/pytest -q tests/pretrained
	WORDBYWORD_CORPUS=real $(BIN)/pytest -q --nbval-lax notebooks/0[256]_*.ipynb notebooks/1[12]_*.ipynb

# Needs Chromium on the PATH, or named in CHROMIUM.
test-slow: .venv/.with-test .venv/.with-teach .venv/.with-site .venv/.with-browser
	$(BIN)/pytest -q -m slow

test-cuda: .venv/.with-test
	$(BIN)/pytest -q -m cuda
	$(BIN)/python benchmarks/run.py cuda

notebooks: .venv/.with-test
	WORDBYWORD_CORPUS=real WORDBYWORD_MODELS=real WORDBYWORD_STRICT=1 $(BIN)/wordbyword rebuild $(LESSONS)

site: .venv/.with-site
	rm -rf build/site build/html
	$(BIN)/python docs/gather.py build/site
	for edition in $$(ls build/site); do \
		EDITION=$$edition $(BIN)/sphinx-build -q -W --keep-going -c docs \
			-d build/site/$$edition/.doctrees build/site/$$edition build/html/$$edition || exit; \
	done
	rm -rf site
	mv build/html/en site
	mv build/html/* site

benchmark: .venv/.with-test
	$(BIN)/python benchmarks/run.py $(PARTS)

$(BIN)/python:
	@$(PYTHON) check_python.py
	$(PYTHON) -m venv .venv

.venv/.with-%: pyproject.toml constraints.txt | $(BIN)/python
	@$(BIN)/python check_python.py .venv
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[$*]'
	touch $@
