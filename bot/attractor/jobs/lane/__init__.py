"""Runs that a label or a command starts on an issue or a pull request, and that wait for people in a ref."""
