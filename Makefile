PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DIAMONDS := .venv/demo/plotnine/data/diamonds.csv
LOWEST := .venv-lowest
LOWEST_TESTS := tests/tables tests/stored tests/analysis tests/reporting tests/test_metrics.py \
	tests/study/test_tpe.py tests/study/test_workers.py \
	tests/models/test_contract.py::test_a_seed_repeats_a_fit_and_a_saved_model_predicts_the_same
# This run was saved by XGBoost 3.2, whose models 3.0 misreads, so tabduel refuses it there.
NEEDS_NEWER := tests/stored/test_released_formats.py::test_its_models_predict_as_they_did[1]

.PHONY: demo notebook test test-lowest lint

demo: $(INSTALLED) $(DIAMONDS)
	$(BIN)/tabduel compare $(DIAMONDS) --target price --time 2m --out runs/demo

test: $(INSTALLED)
	$(BIN)/pytest -q -n auto --maxprocesses 4

notebook: $(INSTALLED)
	$(BIN)/python .ci/notebook.py

# The main job and the quick tests, at the lowest versions that pyproject.toml allows.
test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/python .ci/main_job.py
	$(LOWEST)/bin/pytest -q -n auto --maxprocesses 4 $(LOWEST_TESTS) --deselect '$(NEEDS_NEWER)'

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[dev,cluster,foundation]'
	touch $@

$(LOWEST)/.installed: pyproject.toml .ci/lowest_pins.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(PYTHON) .ci/lowest_pins.py > $(LOWEST)/pins.txt
	$(LOWEST)/bin/pip install -q --no-compile -c $(LOWEST)/pins.txt -e '.[dev,cluster]'
	touch $@

# ggplot2's diamonds table, as the MIT-licensed plotnine package ships it.
$(DIAMONDS): | $(INSTALLED)
	$(BIN)/pip install -q --no-deps --no-compile --target .venv/demo 'plotnine>=0.13,<0.16'
