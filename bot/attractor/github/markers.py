"""The hidden line that opens each of the bot's comments, and is its memory.

Anyone can paste one. It counts only at the very start of a comment that the bot wrote.
"""

import json
import re

from pydantic import JsonValue

VERSION = 1
_MARKER = re.compile(r"<!-- attractor:(\w+) v(\d+) (\{[^\n]*?\}) -->")


def write_marker(kind: str, **fields: JsonValue) -> str:
    data = json.dumps(fields, separators=(",", ":")).replace(">", r"\u003e")
    return f"<!-- attractor:{kind} v{VERSION} {data} -->\n"


def read_marker(kind: str, body: str | None) -> dict[str, JsonValue] | None:
    """A later version may add fields, and keeps the meaning of those that it has."""
    found = _MARKER.match(body or "")
    if not found or found[1] != kind:
        return None
    try:
        fields: dict[str, JsonValue] = json.loads(found[3])
    except (ValueError, RecursionError):
        return None
    return fields
