"""Walks a graph: routing, retries, branches and resuming."""
