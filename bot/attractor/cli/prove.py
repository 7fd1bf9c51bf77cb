"""`attractor prove`: repeats a proof on one's own machine."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from attractor.cli import options
from attractor.cli.signals import run_interruptibly

if TYPE_CHECKING:
    from attractor.record.result import Result


@click.command()
@click.argument("head", default="HEAD")
@click.option("--base", metavar="REF", help="The commit without the change. By default, the default branch.")
@click.option("--feature", is_flag=True, help="At the base, the tests may fail to load or to compile.")
@click.option(
    "--settings",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A settings file to use in place of the repository's.",
)
@options.settings_from
@options.logs_root
@options.no_sandbox
@options.as_json
def prove(
    head: str,
    base: str | None,
    feature: bool,
    settings: Path | None,
    settings_from: str | None,
    logs_root: Path | None,
    no_sandbox: bool,
    as_json: bool,
) -> None:
    """Check that a change's tests fail without it, pass with it, and that it breaks no others.

    HEAD is the last commit of the change. No model is called, and your checkout is left as it is.
    """
    from attractor.cli.attend import attend
    from attractor.cli.ending import report
    from attractor.runs.launch import begin
    from attractor.runs.proving import proof_plan
    from attractor.runs.settings import parse_settings
    from attractor.runs.sources import decoded
    from attractor.runs.trusted import Trusted

    async def work() -> "Result":
        directory, environment = Path.cwd(), dict(os.environ)
        trusted = await Trusted.around(directory, environment, settings_from)
        if settings:
            text = decoded(settings.read_bytes(), str(settings))
            trusted = replace(trusted, settings=parse_settings(text, str(settings)))
        plan = await proof_plan(directory, environment, trusted, head, base, feature)
        plan = replace(plan, directory=logs_root or plan.directory, sandboxed=not no_sandbox)
        return await attend(lambda emit, _: begin(replace(plan, emit=emit)))

    raise SystemExit(report(run_interruptibly(work()), options.to_repeat(no_sandbox, settings_from), as_json))
