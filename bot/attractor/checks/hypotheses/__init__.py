"""Hypotheses about a question or a failure, with evidence that code has confirmed."""
