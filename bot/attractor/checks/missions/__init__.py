"""Work that is done when commands that were red are green, and pipelines that a model writes."""
