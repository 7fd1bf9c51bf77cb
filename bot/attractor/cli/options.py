"""The options that several commands share."""

import math
from collections.abc import Sequence
from pathlib import Path

import click

MAX_PARAM_BYTES = 10_000_000


def _params(context: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    params = {}
    for pair in given:
        name, equals, value = pair.partition("=")
        if not (name.strip() and equals):
            raise click.BadParameter("write it as NAME=VALUE, or as NAME=@FILE to read a file.")
        from_file = value.startswith("@") and not value.startswith("@@")
        params[name.strip()] = _contents(value[1:]) if from_file else value.removeprefix("@")
    return params


def _contents(name: str) -> str:
    try:
        with Path(name).expanduser().open("rb") as file:
            content = file.read(MAX_PARAM_BYTES + 1)
        if len(content) > MAX_PARAM_BYTES:
            raise click.BadParameter(f"{name!r} passes the limit of {MAX_PARAM_BYTES // 1_000_000} MB.")
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise click.BadParameter(f"{name!r} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "no such home directory"
        raise click.BadParameter(
            f"{name!r} can't be read ({cause}). For a value that begins with @, write @@."
        ) from None


def _cap(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not (math.isfinite(value) and value > 0):
        raise click.BadParameter("write a number above 0.")
    return value


def to_repeat(no_sandbox: bool, settings_from: str | None, on_human_gate: str | None = None) -> list[str]:
    """A run doesn't remember these, so the command that resumes it must give them again."""
    return [
        *(["--no-sandbox"] if no_sandbox else []),
        *(["--settings-from", settings_from] if settings_from else []),
        *(["--on-human-gate", on_human_gate] if on_human_gate in ("fail", "auto-approve", "wait") else []),
    ]


DIRECTORY = click.Path(file_okay=False, path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
cwd = click.option("--cwd", type=DIRECTORY, metavar="DIR", help="Work in this directory.")
logs_root = click.option("--logs-root", type=DIRECTORY, metavar="DIR", help="Keep the run in this directory.")
max_minutes = click.option(
    "--max-minutes", type=float, metavar="N", callback=_cap, help="Stop after this much work."
)
max_usd = click.option("--max-usd", type=float, metavar="N", callback=_cap, help="Stop before spending more.")
model = click.option("--model", metavar="PROVIDER/NAME", help="Such as anthropic/claude-sonnet-5-6.")
no_sandbox = click.option("--no-sandbox", is_flag=True, help="Let commands run unconfined, as you.")
on_human_gate = click.option(
    "--on-human-gate",
    type=click.Choice(["fail", "auto-approve", "console", "wait"]),
    help="By default console if standard input is a terminal, and otherwise wait (exit 3).",
)
only_model = click.option(
    "--only-model", metavar="PROVIDER/NAME", help="Use this model even for nodes that name their own."
)
params = click.option(
    "--param",
    "params",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_params,
    help="A value for $NAME. @FILE reads a file, and @@ is a literal @. Repeatable.",
)
provider = click.option("--provider", metavar="NAME", help="Use this provider's usual model.")
settings_from = click.option(
    "--settings-from", metavar="REF", help="Take settings and prompts from here, not the default branch."
)
total_usd = click.option(
    "--max-usd",
    type=float,
    metavar="N",
    default=10.0,
    callback=_cap,
    help="The cap on all runs together, over all resumes. By default 10.",
)
worker = click.option(
    "--worker",
    type=click.Choice(
        ["coding-agent", "llm-direct", "claude-cli", "codex-cli", "command", "amplifier-agent"]
    ),
    help="What runs a box node that names no worker. llm-direct has no tools.",
)
