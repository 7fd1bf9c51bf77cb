"""Rounds of writing and judging against a rubric, which code scores."""
