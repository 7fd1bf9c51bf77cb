# The workflow has run scripts/setup, which the sandbox can't: it installs system packages.
test: .venv/bin/python -m pytest
format: .venv/bin/ruff format .
lint: .venv/bin/ruff check .
regression: ci

drift:
  documents: [/README.md, docs/*.md]
  exclude: [docs/measurements.md] # no code can confirm a measured figure
  instructions: The package is bot/attractor. The prompts and graphs in pipelines/ count as code.
