PYTHON ?= python3
BIN := .venv/bin

# Nothing that make starts can reach a real key or endpoint, except `make eval`, which is meant to.
REAL := ANTHROPIC_% CLAUDE_% AWS_% AZURE_% GOOGLE_% CLOUDSDK_% CLOUD_ML_% COSTSCOUT_BACKEND
SEALED := env $(addprefix -u ,$(filter $(REAL),$(.VARIABLES))) \
	ANTHROPIC_API_KEY=dummy-key-for-tests ANTHROPIC_BASE_URL=http://127.0.0.1:9 PYTHONPATH=tests

.PHONY: install demo test lint check golden docs pictures mutate wheel windows bench eval

install: .venv/installed

# Set-up speaks on stderr, so that the stdout of `make -s demo` is the transcript alone.
.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -m venv .venv
	@echo "Installing into .venv" >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[cluster,mcp,dev]' >&2
	@touch $@

demo: install
	@$(SEALED) $(BIN)/costscout demo --outbox scratchpad/outbox

test: install
	@$(SEALED) $(BIN)/pytest --numprocesses auto

lint: install
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check: test lint

golden: install
	@$(SEALED) $(BIN)/python -m support.golden

docs: install
	@$(SEALED) $(BIN)/python -m support.generated_docs

pictures: install
	@$(SEALED) $(BIN)/python -m support.guide_pictures

mutate: install
	@$(SEALED) $(BIN)/python -m support.mutate

wheel: install
	@$(SEALED) $(BIN)/python -m support.wheel

windows: install
	@$(SEALED) $(BIN)/python -m support.windows $(ARGS)

bench: install
	@$(SEALED) $(BIN)/python -m benchmarks.peers

eval: install
	@PYTHONPATH=tests $(BIN)/python -m evaluation $(ARGS)
