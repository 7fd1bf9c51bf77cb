"""Reads a test command as far as is needed to point it at some files."""

import posixpath
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

_CHANGE_OF_DIRECTORY = re.compile(r"\s*cd\s+([\w./-]+)\s*(?:&&|;)\s*")
_SHELL_SYNTAX = re.compile(r"[;&|<>()`$#\n*]")


@dataclass(frozen=True)
class Command:
    text: str

    @property
    def directory(self) -> str:
        """Where it begins by going."""
        found = _CHANGE_OF_DIRECTORY.match(self.text)
        return posixpath.normpath(found[1]) if found else "."

    @property
    def words(self) -> list[str]:
        """Those after any opening `cd`. There are none if it is more than one plain command."""
        found = _CHANGE_OF_DIRECTORY.match(self.text)
        rest = self.text[found.end() if found else 0 :].strip()
        try:
            return [] if _SHELL_SYNTAX.search(rest) else shlex.split(rest)
        except ValueError:
            return []

    def mentions(self, pattern: str) -> bool:
        return re.search(rf"(?<![\w.-])(?:{pattern})(?![\w./-])", self.text) is not None

    def instead(self, *words: str) -> str:
        """Another command, in the same directory."""
        return within(self.directory, words)

    def arguments(self, files: Iterable[str]) -> list[str]:
        return arguments(files, self.directory)


def within(directory: str, words: Iterable[str]) -> str:
    start = "" if directory == "." else f"cd {shlex.quote(arguments([directory], '.')[0])} && "
    return start + shlex.join(words)


def all_of(commands: Iterable[str]) -> str:
    """One command that runs each, and fails if any does."""
    distinct = list(dict.fromkeys(commands))
    if len(distinct) < 2:
        return "".join(distinct)
    return f"failed=0; {''.join(f'({one}) || failed=1; ' for one in distinct)}test $failed = 0"


def arguments(files: Iterable[str], directory: str) -> list[str]:
    """Paths as seen from a directory, none of which can pass for an option."""
    paths = (posixpath.relpath(f"/{file}", f"/{directory}") for file in files)
    return [path if re.match(r"[\w.]", path) else f"./{path}" for path in paths]
