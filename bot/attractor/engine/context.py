"""Reads the values that steps leave for each other."""

import json

from attractor.engine.nodes import Context
from attractor.record.outcome import Outcome


def updates_of(outcome: Outcome) -> Context:
    """All that an outcome changes in the context. A label stays until the next one."""
    label = {"preferred_label": outcome.preferred_label} if outcome.preferred_label else {}
    return {**outcome.context_updates, "outcome": outcome.status.value, **label}


def lookup(context: Context, key: str) -> str | None:
    """A value as text. The prefix `context.` is optional."""
    value = context.get(key)
    if value is None and key.startswith("graph."):
        value = context.get(key.lower())  # the names of attributes are read in lower case
    if value is None:
        value = context.get(key.removeprefix("context."))
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
