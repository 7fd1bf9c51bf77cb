"""Finds a repository's own tests, runs them, and reads a result for each."""
