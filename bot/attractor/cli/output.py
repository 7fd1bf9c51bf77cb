"""Lines for a terminal or a workflow's log. They may hold text that a model or a stranger wrote."""

import os
import re
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from attractor.record.events import Listener

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# A runner obeys "::" at the start of a line, and "##[" anywhere.
_WORKFLOW_COMMAND = re.compile(r"^([^\S\n]*:)(?=:)|(##)(?=\[)", re.MULTILINE)


def say(text: str, err: bool = False) -> None:
    click.echo(_harmless(text), err=err)


def complain(message: str) -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true":
        click.echo("::error::" + _harmless(message).replace("%", "%25").replace("\n", "%0A"), err=True)
    else:
        say(f"error: {message}", err=True)


def progress() -> "Listener":
    """Prints a line for each stage, on standard error."""
    from attractor.record.events import Event
    from attractor.views.progress import Progress

    lines = Progress()

    def show(event: Event) -> None:
        if line := lines.line(event):
            say(line, err=True)

    return show


def _harmless(text: str) -> str:
    from attractor.record.secrets import Secrets

    return _WORKFLOW_COMMAND.sub(r"\g<0> ", Secrets.of(os.environ).redact(_CONTROL.sub("", text)))
