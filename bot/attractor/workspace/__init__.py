"""A checkout: git, diffs, files and a sandboxed shell."""
