"""`attractor watch`, `pause` and `cancel`: a run that another process works on."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from attractor.cli import options
from attractor.cli.output import say, secrets, show, show_json
from attractor.cli.signals import run_interruptibly

if TYPE_CHECKING:
    from attractor.record.halt import Halt
    from attractor.record.result import Result

_POLL_SECONDS = 0.3
_run_dir = click.argument("run_dir", type=click.Path(path_type=Path))


@click.command()
@_run_dir
@options.as_json
def watch(run_dir: Path, as_json: bool) -> None:
    """Follow a run until it ends, stops or waits, and exit as it does.

    Ctrl-C ends only the watching.
    """
    from attractor.cli.ending import report

    raise SystemExit(report(run_interruptibly(_follow(run_dir.absolute())), [], as_json))


@click.command()
@_run_dir
@options.as_json
def pause(run_dir: Path, as_json: bool) -> None:
    """Stop a run that is at work, and keep its work for `resume`."""
    _halt(run_dir, "paused", as_json)


@click.command()
@_run_dir
@options.as_json
def cancel(run_dir: Path, as_json: bool) -> None:
    """End a run for good. It can't be resumed."""
    _halt(run_dir, "cancelled", as_json)


def _halt(run_dir: Path, how: "Halt", as_json: bool) -> None:
    from attractor.cli.ending import ending_of
    from attractor.record.result import Result
    from attractor.runs.halting import halt_run

    journal = run_interruptibly(halt_run(run_dir.absolute(), how))
    ending = ending_of(Result.of(journal), [])
    if as_json:
        show_json(ending.as_data())
        return
    if not (journal.ended and journal.ended.halted):
        say("No process was working on the run, so there was nothing to pause.")
    show([*ending.summary(), *ending.next_steps()])


async def _follow(directory: Path) -> "Result":
    import asyncio

    from attractor.record import lock
    from attractor.record.journal import FILE_NAME, Journal, require_run
    from attractor.record.result import Result
    from attractor.views.progress import Progress

    require_run(directory)
    shown, size = set[tuple[str, float]](), -1
    progress = Progress(secrets())
    while True:
        # In this order, the last look comes after the run's last entry.
        at_work, now = lock.is_held(directory), (directory / FILE_NAME).stat().st_size
        if now != size:
            size, journal = now, Journal.read(directory)
            fresh = [step for step in journal.visits.values() if (step.path, step.at) not in shown]
            shown.update((step.path, step.at) for step in fresh)
            show(
                filter(None, (progress.recorded(step, journal.usage_by_path[step.path]) for step in fresh)),
                err=True,
            )
        if not at_work:
            return Result.of(journal)
        await asyncio.sleep(_POLL_SECONDS)
