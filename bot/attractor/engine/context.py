"""Reads the values that steps leave for each other."""

import json

from attractor.engine.nodes import Context


def lookup(context: Context, key: str) -> str | None:
    """A value as text. The prefix `context.` is optional."""
    value = context.get(key)
    if value is None:
        value = context.get(key.removeprefix("context."))
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
