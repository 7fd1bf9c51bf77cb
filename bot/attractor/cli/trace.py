"""`attractor trace`: the steps that a run took."""

from pathlib import Path

import click

from attractor.cli import options
from attractor.cli.output import say, show, show_json


@click.command()
@click.argument("run_dir", type=click.Path(path_type=Path))
@options.as_json
def trace(run_dir: Path, as_json: bool) -> None:
    """Show a run's steps and how it stands.

    The run may be finished, waiting, still at work, or killed.
    """
    from attractor.cli.ending import command
    from attractor.record import lock
    from attractor.record.journal import Journal, require_run
    from attractor.record.result import Result
    from attractor.views.ending import Ending
    from attractor.views.trace import trace_as_data, trace_for_terminal
    from attractor.views.tree import step_tree

    require_run(run_dir)
    # In this order, a run that ends in between doesn't read as one that was killed.
    locked = lock.is_held(run_dir)
    journal = Journal.read(run_dir.absolute())
    result = Result.of(journal)
    ending = Ending(result, journal, command("resume", result), locked)
    tree = step_tree(journal, running=ending.state == "running")
    if as_json:
        show_json(ending.as_data() | {"steps": trace_as_data(tree)})
        return
    show([*trace_for_terminal(tree), *ending.summary()])
    if ending.reason and ending.state != "waiting" and result.status != "success":
        say(ending.reason)
    show(ending.next_steps())
