"""Step paths, such as `build#1/api/fix#2`. They key the journal and name log directories."""

import re
from urllib.parse import unquote

_UNSAFE = re.compile(r"(?![\w-])[\x00-\x7f]")
# A branch puts its name after the fork's step. A child graph's steps come straight after its parent's.
_SCOPE = re.compile(r".*#\d+/(?=[^/]*#)", re.DOTALL)


def segment(name: str) -> str:
    """A node's id in a form that is one harmless part of a file path."""
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name)


def step_path(prefix: str, node: str, visit: int) -> str:
    return f"{prefix}{segment(node)}#{visit}"


def node_of(path: str) -> str:
    return unquote(path.rpartition("/")[2].rpartition("#")[0])


def scope_of(path: str) -> str:
    """The visit to a child graph that a step is in, as a prefix of its path. Otherwise empty."""
    found = _SCOPE.match(path) if "/" in path else None
    return found[0] if found else ""
