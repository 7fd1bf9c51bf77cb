"""The AGENTS.md files that apply in a directory."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from attractor.llm.providers import Family
from attractor.workspace.files import FileRefused, Files
from attractor.workspace.repository import as_text

MAX_CHARACTERS = 32_000
_NAME = "AGENTS.md"
_OWN = {
    "anthropic": ["CLAUDE.md"],
    "gemini": ["GEMINI.md"],
    "openai": [".codex/instructions.md"],
    "other": [],
}


def guidance(users: Path, files: Files, family: Family) -> str:
    """The user's own, from the directory `users`, and then the project's from its root down."""
    found: list[tuple[str, str]] = []
    with suppress(OSError):
        found.append((f"The user's {_NAME}", as_text((users / _NAME).read_bytes()).strip()))
    found += _of_project(files, family)
    # The nearest is the most particular, so it is the last to be cut.
    kept, room = [], MAX_CHARACTERS
    for name, text in reversed(found):
        if text:
            kept.append(f"{name}:\n{text[:room]}" + ("\n[The rest is cut.]" if len(text) > room else ""))
            room = max(room - len(text), 0)
    return "\n\n".join(reversed(kept))


def _of_project(files: Files, family: Family) -> Iterator[tuple[str, str]]:
    """They are read within the file tools' bounds, since a command could have made one a link to a secret."""
    for directory in (*reversed(files.start.parents), files.start):
        for name in (_NAME, *_OWN[family]):
            with suppress(FileRefused):
                content = files.read(str(files.shown_as / directory / name))
                yield str(directory / name), as_text(content).strip()
                break
