"""Finds the `/attractor` commands that a comment's author gave, as against those they only showed."""

import re
from dataclasses import dataclass

from attractor.checks.passages import read_typed

_COMMAND = re.compile(
    r"[ \xa0]{0,3}/(?a:attractor)[.,:!?]*+(?:\s++|$)(?P<word>[^\s:,]*+)[:,]*+(?P<text>.*)", re.IGNORECASE
)
_TAKE_WHAT_FOLLOWS = ("revise", "fix")


@dataclass(frozen=True)
class Command:
    word: str
    text: str


def commands_in(body: str) -> list[Command]:
    """A line directly under a quote is no command: GitHub shows it as part of the quote."""
    if "/attractor" not in body.lower():
        return []
    typed = read_typed(body)
    found = {
        passage.line: match
        for passage in typed.passages
        if passage.kind == "own" and (match := _COMMAND.match(typed.lines[passage.line]))
    }
    commands = []
    for (line, match), end in zip(found.items(), [*found, len(typed.lines)][1:], strict=True):
        word = match["word"].lower().rstrip(".;!?…。") or "help"
        below = typed.lines[line + 1 : end] if word in _TAKE_WHAT_FOLLOWS else []
        text = "\n".join([match["text"].strip(), *below])
        commands.append(Command(word, text.lstrip("\n").rstrip()))
    return commands
