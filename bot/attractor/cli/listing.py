"""`attractor list`: what can be run, and what has been."""

import os
from pathlib import Path

import click

from attractor.cli import options
from attractor.cli.output import say, secrets, show, show_json
from attractor.cli.signals import run_interruptibly
from attractor.record.faults import Fault, did_you_mean


@click.command("list")
@click.argument("name", required=False)
@click.option(
    "--limit",
    type=click.IntRange(0, 1_000_000),
    default=10,
    metavar="N",
    help="How many runs. By default 10.",
)
@options.settings_from
@options.as_json
def listing(name: str | None, limit: int, settings_from: str | None, as_json: bool) -> None:
    """List the pipelines that can be run by name, and recent runs.

    With a NAME, show that pipeline in full: its purpose, its proof, its params and its graph.
    """
    import shutil
    from dataclasses import asdict

    from attractor.runs.directory import runs_directory
    from attractor.runs.sources import Shelf
    from attractor.views.gallery import exhibit_for_terminal, exhibit_of
    from attractor.views.listing import listing_for_terminal, pipelines_on, recent_runs

    shelf = Shelf(run_interruptibly(_own_files(settings_from)))
    width = shutil.get_terminal_size((200, 24)).columns
    if name is not None:
        if (name := name.removesuffix(".dot")) not in (known := shelf.names()):
            hint = did_you_mean(name, known) or " `attractor list` names them all."
            raise Fault(f'There is no pipeline "{name}".{hint}')
        exhibit = exhibit_of(shelf, name, secrets(), drawn=True)
        if as_json:
            show_json(asdict(exhibit))
        else:
            show(exhibit_for_terminal(exhibit, max(40, min(width, 110))))
        return
    pipelines = pipelines_on(shelf, secrets())
    runs = recent_runs(runs_directory(os.environ), limit)
    if as_json:
        show_json({"pipelines": list(map(asdict, pipelines)), "runs": list(map(asdict, runs))})
    else:
        show(listing_for_terminal(pipelines, runs, width))


async def _own_files(settings_from: str | None) -> dict[str, str]:
    from attractor.runs.trusted import Trusted

    try:
        return (await Trusted.around(Path.cwd(), os.environ, settings_from)).files
    except Fault as fault:
        if settings_from:
            raise
        say(f"warning: the repository's own pipelines are left out. {fault}", err=True)
        return {}
