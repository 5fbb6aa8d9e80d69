# make install   build .venv from the pinned versions
# make run       the whole recipe on synthetic voices; pass options with ARGS="--stage 3"
# make test      lint, types and tests
# make bench     speed beside other tools; pick rows with ARGS="score simulate"
PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test bench
install: .venv/.installed

.venv/.installed: requirements.txt setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

run: install
	@egs/simu/run.sh $(ARGS)

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	$(BIN)/mypy
	$(BIN)/lint-imports
	find .ci benchmarks egs steps tests utils -type f \( -name '*.sh' -o -name run \) \
	  -exec $(BIN)/shellcheck --external-sources {} +
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile $(ARGS)

bench: install
	@benchmarks/run.sh $(ARGS)
