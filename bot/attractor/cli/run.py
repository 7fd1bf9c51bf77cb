"""`attractor run` and `attractor resume`."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from attractor.cli import options
from attractor.cli.signals import run_interruptibly

if TYPE_CHECKING:
    from attractor.record.result import Result

Command = TypeVar("Command", bound=Callable[..., None])

_SHARED = (
    options.params,
    options.cwd,
    options.model,
    options.only_model,
    options.provider,
    options.worker,
    options.on_human_gate,
    options.max_usd,
    options.max_minutes,
    options.settings_from,
    options.no_sandbox,
    options.as_json,
)


def shared(command: Command) -> Command:
    for option in reversed(_SHARED):
        command = option(command)
    return command


@click.command()
@click.argument("pipeline", metavar="FILE_OR_NAME", required=False)
@click.option("--dot-source", metavar="TEXT", help="The graph itself, in place of a file.")
@click.option("--simulate", is_flag=True, help="Walk the graph without calling a model or running a command.")
@options.logs_root
@shared
def run(pipeline: str | None, dot_source: str | None, simulate: bool, **given: Any) -> None:
    """Run a pipeline.

    FILE_OR_NAME is a .dot file, a name from `attractor list`, or git+URL@COMMIT#FILE.dot.

    Exits with 0 for success, 1 for any other ending, and 3 if the run is waiting at a gate.
    """
    if (pipeline is None) == (dot_source is None):
        raise click.UsageError("Name a file or a pipeline, or else give --dot-source.")
    from attractor.runs.api import run_async
    from attractor.runs.locate import Dot

    named = Dot(dot_source or "") if pipeline is None else pipeline
    verb = "Simulating" if simulate else "Running"
    _see_through(lambda **chosen: run_async(named, simulate=simulate, **chosen), verb, **given)


@click.command()
@click.argument("run_dir", type=click.Path(path_type=Path))
@click.option(
    "--answer", metavar="TEXT", help="The answer to the open gate: a choice's key or label, or text."
)
@click.option("--gate", metavar="ID", help="Which gate the answer is for, if several are open.")
@click.option("--dot-file", metavar="FILE", help="Refuse unless the run was made with this graph.")
@shared
def resume(run_dir: Path, **given: Any) -> None:
    """Go on with a run that stopped or is waiting at a gate.

    Finished stages are not run again. The run keeps its graph, params, model and caps.
    """
    if given["gate"] and given["answer"] is None:
        raise click.UsageError("--gate says which gate an answer is for. Add --answer.")
    from attractor.runs.api import resume_async

    _see_through(lambda **chosen: resume_async(run_dir, **chosen), "Resuming", **given)


def _see_through(
    begin: Callable[..., Awaitable["Result"]],
    verb: str,
    on_human_gate: str | None,
    no_sandbox: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """`chosen` are the options that the library takes under the same names."""
    from attractor.cli.attend import attend
    from attractor.cli.ending import report

    result = run_interruptibly(
        attend(
            lambda emit, asking: begin(on_event=emit, interviewer=asking, sandbox=not no_sandbox, **chosen),
            on_human_gate,
            verb,
        )
    )
    flags = options.to_repeat(no_sandbox, chosen["settings_from"], on_human_gate)
    raise SystemExit(report(result, flags, as_json))
