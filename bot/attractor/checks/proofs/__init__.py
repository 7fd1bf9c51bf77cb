"""Proves a change with the repository's own tests: red before, green after, and nothing else broken."""
