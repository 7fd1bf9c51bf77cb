"""`$name` and `${dotted.name}` in prompts."""

import re
from collections.abc import Callable

_VARIABLE = re.compile(r"\$(?:\{([\w.-]+)\}|([A-Za-z_]\w*))")


def variables_in(text: str) -> set[str]:
    return {braced or bare for braced, bare in _VARIABLE.findall(text)}


def expand(text: str, value_of: Callable[[str], str | None]) -> str:
    """One pass, so a value is never expanded in its turn. An unknown name stays as written."""

    def replace(found: re.Match[str]) -> str:
        value = value_of(found[1] or found[2])
        return found[0] if value is None else value

    return _VARIABLE.sub(replace, text)
