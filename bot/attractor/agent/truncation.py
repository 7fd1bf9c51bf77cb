"""Cuts the middle out of a long tool result, and says where the whole of it is."""

import uuid
from collections.abc import Callable

from attractor.workspace.checkout import Shell
from attractor.workspace.files import FileRefused

_MOST_CHARACTERS = {
    "read_file": 50_000,
    "bash": 30_000,
    "grep": 20_000,
    "glob": 20_000,
    "edit_file": 10_000,
    "apply_patch": 10_000,
    "write_file": 1_000,
    "delegate": 20_000,
    "web_fetch": 20_000,
}
_MOST_LINES = {"bash": 256, "grep": 200, "glob": 500}


def shown(text: str, tool_name: str, most_bytes: int, keep: Callable[[str], str]) -> str:
    """At most `most_bytes`, unless the note alone is longer.

    `keep` stores the whole text and gives its path, as `keeper(shell)` does. Redact secrets first: half of
    one is no longer recognised.
    """
    characters, lines = _MOST_CHARACTERS.get(tool_name, most_bytes), _MOST_LINES.get(tool_name)
    if (
        len(text) <= characters
        and len(_encoded(text)) <= most_bytes
        and (lines is None or text.count("\n", 0, -1) < lines)
    ):
        return text
    try:
        where = f"All of it is in {keep(text)}"
    except (FileRefused, OSError):
        where = "It could not be saved, so ask for less"
    room = max(most_bytes - len(_encoded(_note(len(text), len(text), len(text), where))), 0) // 2
    half = min(characters, len(text)) // 2
    head = _encoded(text[:half])[:room].decode(errors="ignore")
    ending = _encoded(text[len(text) - half :])
    tail = ending[max(len(ending) - room, 0) :].decode(errors="ignore")
    if lines:
        head = "\n".join(head.split("\n")[: lines // 2])
        tail = "\n".join(tail.split("\n")[-(lines // 2) - tail.endswith("\n") :])
    stop = len(text) - len(tail)
    first, last = (text.count("\n", 0, place) + 1 for place in (len(head) + 1, stop - 1))
    return head + _note(stop - len(head), min(first, last), last, where) + tail


def keeper(shell: Shell) -> Callable[[str], str]:
    """Keeps texts in the shell's scratch, where read_file, grep and commands find them."""

    def keep(text: str) -> str:
        name = f"output-{uuid.uuid4().hex[:8]}.txt"
        shell.scratch_files.write(name, _encoded(text))
        return shell.scratch_path(name)

    return keep


def _note(missing: int, first: int, last: int, where: str) -> str:
    return f"\n[Truncated: {missing:,} characters are left out, in lines {first} to {last}. {where}]\n"


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
