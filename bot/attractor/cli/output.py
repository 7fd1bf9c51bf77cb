"""Lines for a terminal or a workflow's log. They may hold text that a model or a stranger wrote."""

import errno
import os
import re
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from attractor.record.secrets import Secrets
    from attractor.views.lines import Line

# A runner obeys "::" at the start of a line, and "##[" anywhere.
_WORKFLOW_COMMAND = re.compile(r"^([^\S\n]*:)(?=:)|(##)(?=\[)", re.MULTILINE)


def say(text: str, err: bool = False) -> None:
    write(f"{harmless(text)}\n", err)


def show(lines: Iterable["Line"], err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    coloured = is_terminal(stream) and not os.environ.get("NO_COLOR")
    write("".join(f"{rendered(line, coloured)}\n" for line in lines), err)


def show_json(document: Mapping[str, object]) -> None:
    import json

    # A command's JSON can bring NaN into the context, and other readers of JSON refuse it.
    strict = json.loads(json.dumps(document), parse_constant=lambda name: None)
    write(json.dumps(secrets().scrub(strict), indent=2).replace("##[", "#\\u0023[") + "\n")


def complain(message: str) -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true":
        write("::error::" + harmless(message).replace("%", "%25").replace("\n", "%0A") + "\n", err=True)
    else:
        from attractor.views.lines import Span

        show([[Span("error: ", "bold red"), message]], err=True)


def write(text: str, err: bool = False) -> None:
    """For text that is known to be harmless. Work goes on when nobody reads its output any more."""
    stream = sys.stderr if err else sys.stdout
    try:
        click.echo(text, nl=False, err=err)
    except UnicodeEncodeError:
        write(text.encode(stream.encoding, "replace").decode(stream.encoding), err)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if error.errno not in (errno.EPIPE, errno.EIO):
            raise


def rendered(line: "Line", coloured: bool) -> str:
    from attractor.views.lines import spans

    if not coloured:
        return harmless("".join(span.text for span in spans(line)))
    return "".join(_styled(harmless(text), style.split()) for text, style in spans(line) if text)


def harmless(text: str) -> str:
    from attractor.views.lines import printable

    return _WORKFLOW_COMMAND.sub(r"\g<0> ", secrets().redact(printable(text)))


def is_terminal(stream: object) -> bool:
    """One that can move its cursor and show colour."""
    return bool(getattr(stream, "isatty", bool)()) and os.environ.get("TERM") not in ("dumb", "unknown")


@cache
def secrets() -> "Secrets":
    from attractor.record.secrets import Secrets

    return Secrets.of(os.environ)


def _styled(text: str, words: list[str]) -> str:
    colour = next((word for word in words if word not in ("bold", "dim")), None)
    return (
        click.style(text, colour, bold="bold" in words or None, dim="dim" in words or None) if words else text
    )
