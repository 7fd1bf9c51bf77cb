"""Proves the changes that are no fix: new tests, a refactoring, and a feature that is built in parts."""
