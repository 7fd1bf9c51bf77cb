"""Tells a source file's code from its comments and strings, well enough to choose lines and change them."""

import re
from pathlib import PurePosixPath

from attractor.checks.suites.layout import SCRIPTS

_STRING = r'"(?>(?:\\.|[^"\\\n])*)"'
_SINGLE = r"'(?>(?:\\.|[^'\\\n])*)'"
_CHARACTER = r"'(?:\\.[^'\n]{0,8}|[^'\\\n])'"
_LONG = r'"""(?:\\.|[^\\])*?(?:"""|\Z)'
_COMMENT = r"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"
_REGEX = r"(?:(?<=[(=,:!])|(?<=[=,:&|n] ))/(?:\\.|[^/\\\n ])(?>(?:\\.|[^/\\\n])*)/"

_PYTHON = re.compile(
    rf"(?P<comment>#[^\n]*)|{_LONG}|{_LONG.replace(chr(34), chr(39))}|{_STRING}|{_SINGLE}", re.S
)
_SCRIPT = re.compile(rf"{_COMMENT}|{_STRING}|{_SINGLE}|`(?>(?:\\.|[^`\\])*)`|{_REGEX}", re.S)
_COMPILED = re.compile(rf"{_COMMENT}|{_LONG}|{_STRING}|{_CHARACTER}|`[^`]*+`", re.S)
_LANGUAGES = {
    ".py": _PYTHON,
    **dict.fromkeys(SCRIPTS, _SCRIPT),
    **dict.fromkeys((".go", ".rs", ".java", ".kt", ".c", ".cc", ".cpp", ".cs", ".swift"), _COMPILED),
}
HIDDEN = "\0"


def is_source(path: str) -> bool:
    return PurePosixPath(path).suffix in _LANGUAGES


def code_of(path: str, text: str) -> list[str]:
    """Its lines, each as long as it was. A comment is blank, and a string is all `HIDDEN`."""

    def hidden(found: re.Match[str]) -> str:
        return re.sub(r"[^\n]", " " if found["comment"] else HIDDEN, found[0])

    return _LANGUAGES[PurePosixPath(path).suffix].sub(hidden, text).split("\n")
