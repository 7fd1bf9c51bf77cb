"""The node types and tools of a review."""
