"""The coding agent: its loop and its tools."""
