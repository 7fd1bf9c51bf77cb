"""Node types and tools that produce evidence."""
