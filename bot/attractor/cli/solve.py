"""`attractor solve`: runs the pipeline `objective`."""

from typing import Any

import click

from attractor.cli import options
from attractor.cli.run import run, shared


@click.command()
@click.argument("objective", metavar="TEXT")
@click.option(
    "--done", metavar="COMMAND", help="What decides that it is met. By default a model writes that."
)
@options.logs_root
@shared
@click.pass_context
def solve(
    context: click.Context, /, objective: str, done: str | None, params: dict[str, str], **given: Any
) -> None:
    """State an objective, and get checked work or a written no.

    It works from HEAD, and leaves your files and branches alone.
    """
    if not objective.strip():
        raise click.UsageError("Say what the objective is.")
    params = params | {"goal": objective} | ({"done": done} if done else {})
    context.invoke(run, pipeline="objective", params=params, **given)
