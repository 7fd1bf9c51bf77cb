"""`attractor list`: what can be run, and what has been."""

import os
from pathlib import Path

import click

from attractor.cli import options
from attractor.cli.output import say, show, show_json
from attractor.cli.signals import run_interruptibly
from attractor.record.faults import Fault


@click.command("list")
@click.option(
    "--limit",
    type=click.IntRange(0, 1_000_000),
    default=10,
    metavar="N",
    help="How many runs. By default 10.",
)
@options.settings_from
@options.as_json
def listing(limit: int, settings_from: str | None, as_json: bool) -> None:
    """List the pipelines that can be run by name, and recent runs."""
    import shutil
    from dataclasses import asdict

    from attractor.runs.directory import runs_directory
    from attractor.runs.sources import Shelf
    from attractor.views.listing import listing_for_terminal, pipelines_on, recent_runs

    pipelines = pipelines_on(Shelf(run_interruptibly(_own_files(settings_from))))
    runs = recent_runs(runs_directory(os.environ), limit)
    if as_json:
        show_json({"pipelines": list(map(asdict, pipelines)), "runs": list(map(asdict, runs))})
    else:
        show(listing_for_terminal(pipelines, runs, shutil.get_terminal_size((200, 24)).columns))


async def _own_files(settings_from: str | None) -> dict[str, str]:
    from attractor.runs.trusted import Trusted

    try:
        return (await Trusted.around(Path.cwd(), os.environ, settings_from)).files
    except Fault as fault:
        if settings_from:
            raise
        say(f"warning: the repository's own pipelines are left out. {fault}", err=True)
        return {}
