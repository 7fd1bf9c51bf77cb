"""DOT text to a checked graph. Nothing here does I/O."""
