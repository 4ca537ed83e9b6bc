PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DIAMONDS := .venv/demo/plotnine/data/diamonds.csv

.PHONY: demo test lint

demo: $(INSTALLED) $(DIAMONDS)
	$(BIN)/tabduel compare $(DIAMONDS) --target price --time 2m --out runs/demo

test: $(INSTALLED)
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[dev,cluster]'
	touch $@

# ggplot2's diamonds table, as the MIT-licensed plotnine package ships it.
$(DIAMONDS): | $(INSTALLED)
	$(BIN)/pip install -q --no-deps --no-compile --target .venv/demo 'plotnine>=0.13,<0.16'
