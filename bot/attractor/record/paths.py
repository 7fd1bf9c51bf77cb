"""Step paths, such as `build#1/api/fix#2`. They key the journal and name log directories."""

import re
from urllib.parse import unquote

_UNSAFE = re.compile(r"[^\w\x80-\U0010ffff-]")


def segment(name: str) -> str:
    """A node's id in a form that is one harmless part of a file path."""
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name)


def step_path(prefix: str, node: str, visit: int) -> str:
    return f"{prefix}{segment(node)}#{visit}"


def node_of(path: str) -> str:
    return unquote(path.rpartition("/")[2].rpartition("#")[0])
