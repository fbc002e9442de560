PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The last release, which `make bench` times the working tree against.
AGAINST ?= 4a23ac7

CODE = oldmaid_sim tests benchmarks notebooks conftest.py make.py docs/conf.py docs/draw_gallery.py

.PHONY: demo test test-slow docs lint format notebooks gallery bench

demo test test-slow docs:
	VENV=$(VENV) $(PYTHON) make.py $@

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: $(VENV)/.dev
	$(BIN)/ruff check --fix-only $(CODE)
	$(BIN)/ruff format $(CODE) README.md docs

notebooks: $(VENV)/.dev
	$(BIN)/python notebooks/run.py

gallery: $(VENV)/.fast
	$(BIN)/python docs/draw_gallery.py

bench: $(VENV)/.fast
	for name in engines house_rules card_games scale solver sweeps interrupt; do \
		$(BIN)/python benchmarks/$$name.py || exit; \
	done
	$(BIN)/python benchmarks/against.py $(AGAINST)

$(VENV)/.fast $(VENV)/.dev: $(VENV)/.%: pyproject.toml
	VENV=$(VENV) $(PYTHON) make.py $*
