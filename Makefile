PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
WHOLE_RUNS := tests/test_workbook.py tests/test_published.py tests/test_study.py
SECOND_HALF := $(filter-out $(WHOLE_RUNS),$(wildcard tests/test_[r-z]*.py))

.PHONY: run test book lab refresh results benchmark lock test-embeddings lint unit unit-first unit-second workbook notebooks

run: $(READY)
	$(BIN)/erisk run $(ARGS)

# As in `erisk run`: idle threads would spin on cores that the other parts need, and freed memory is kept for reuse.
test: $(READY)
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 MALLOC_MMAP_THRESHOLD_=16777216 MALLOC_TOP_PAD_=67108864 \
		$(MAKE) -j5 lint notebooks workbook unit book

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# In two halves, so that neither is left to finish alone.
unit: unit-first unit-second

unit-first: $(READY)
	$(BIN)/pytest -q --doctest-modules $(addprefix --ignore=,$(WHOLE_RUNS) $(SECOND_HALF) tests/with_embeddings.py)

unit-second: $(READY)
	$(BIN)/pytest -q -p no:cacheprovider $(SECOND_HALF)

workbook: $(READY)
	$(BIN)/pytest -q -p no:cacheprovider $(WHOLE_RUNS)

# Serially, in order, in one empty run folder, which conftest.py makes.
# nbval's time limit comes before pytest's, since it also interrupts the kernel and gives up on that notebook.
notebooks: $(READY)
	$(BIN)/pytest -q -p no:cacheprovider --nbval --nbval-current-env --nbval-cell-timeout 540 \
		notebooks/[0-9]*.ipynb tests/after_notebooks.py

# From scratch, since Sphinx does not repeat the warnings of a page that has not changed.
book: $(READY)
	rm -rf _build
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir book --doctree-dir _build/.doctrees . _build/html
	mv _build/html/* _build
	rm -r _build/html _build/jupyter_execute _build/.doctrees
	cp _build/README.html _build/index.html

# Naming the shell stops Jupyter from starting a login shell, which can take .venv off a terminal's PATH.
lab: $(READY)
	$(BIN)/erisk init lab
	. $(BIN)/activate && jupyter lab --ServerApp.root_dir=. \
		--ServerApp.terminado_settings="{'shell_command': ['$${SHELL:-sh}']}" lab/00_start_here.ipynb $(ARGS)

refresh: $(READY)
	$(BIN)/python -m tools.refresh

results: $(READY)
	$(BIN)/pip install --quiet -e ".[embeddings]"
	$(BIN)/python -m tools.refresh --study

benchmark: $(READY)
	$(BIN)/python -m benchmarks.speed $(ARGS)

test-embeddings: $(READY)
	$(BIN)/pip install --quiet -e ".[embeddings]"
	$(BIN)/pytest -q tests/with_embeddings.py

lock: $(READY)
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev --extra dask --extra book pyproject.toml -o requirements.lock

# Without bytecode, each kernel would spend many seconds on its imports.
$(READY): requirements.lock pyproject.toml
	$(PYTHON) -c "import sys; sys.exit(0 if sys.version_info >= (3, 11) else 'Python 3.11 or later is needed.')"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --no-compile -r requirements.lock
	$(BIN)/pip install --quiet --no-deps -e .
	$(BIN)/python -m compileall -qq -j0 -x '/tests?/' .venv/lib erisk_helpers || true
	touch $@
