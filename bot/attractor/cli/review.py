"""`attractor review` and `attractor demo`: a review in the terminal."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from attractor.cli import options
from attractor.cli.output import complain, say, show, show_json
from attractor.cli.signals import run_interruptibly

if TYPE_CHECKING:
    from attractor.runs.plan import Plan


@click.command()
@click.option("--base", metavar="REF", help="What to compare with. By default, the default branch.")
@options.settings_from
@options.model
@options.as_json
@options.logs_root
@options.no_sandbox
def review(
    base: str | None,
    settings_from: str | None,
    model: str | None,
    as_json: bool,
    logs_root: Path | None,
    no_sandbox: bool,
) -> None:
    """Review the commits on the current branch."""

    async def work() -> int:
        plan = await _plan(Path.cwd(), model, base, settings_from)
        if await plan.subject.repository.git.text(
            "--no-optional-locks", "status", "--porcelain", "--untracked-files=no"
        ):
            say("warning: uncommitted changes are not reviewed. Commit them to include them.", err=True)
        flags = options.to_repeat(no_sandbox, settings_from)
        return await _show(plan, as_json, logs_root, no_sandbox, flags)

    raise SystemExit(run_interruptibly(work()))


@click.command()
@options.model
@options.as_json
@options.logs_root
@options.no_sandbox
def demo(model: str | None, as_json: bool, logs_root: Path | None, no_sandbox: bool) -> None:
    """Review a sample change: with your model if a key is set, or else from recorded replies."""
    from tempfile import TemporaryDirectory

    from attractor.llm.providers import default_model
    from attractor.llm.replay import Replay
    from attractor.runs.sample import REPLIES, create_sample

    environment = dict(os.environ)
    model = model or environment.get("ATTRACTOR_MODEL") or default_model(environment)

    async def work(directory: Path) -> int:
        await create_sample(directory, environment)
        plan = await _plan(directory, model)
        title = plan.params["description"].splitlines()[0]
        say(f'Reviewing the sample change "{title}".', err=as_json)
        if model:
            say(f"Using {model}.", err=True)
        else:
            say(
                "No model key is set, so this replays recorded, model-written replies.\n"
                "The pipeline, the tools and the checks run for real.\n"
                "Set ANTHROPIC_API_KEY or OPENAI_API_KEY to use a model.",
                err=as_json,
            )
            plan = replace(plan, replay=Replay(REPLIES))
        return await _show(plan, as_json, logs_root, no_sandbox)

    with TemporaryDirectory(prefix="attractor-") as temporary:
        raise SystemExit(run_interruptibly(work(Path(temporary) / "sample")))


async def _plan(
    directory: Path, model: str | None, base: str | None = None, settings_from: str | None = None
) -> "Plan":
    from attractor.record.entries import Choices
    from attractor.runs.directory import runs_directory
    from attractor.runs.review import review_plan, reviewing_branch
    from attractor.runs.trusted import Trusted, default_branch
    from attractor.workspace.repository import Repository

    environment = dict(os.environ)
    repository = await Repository.open(directory, environment)
    trusted = await Trusted.around(
        directory, environment, settings_from or await default_branch(repository) or base
    )
    plan = review_plan(repository, trusted, environment, runs_directory(environment))
    return await reviewing_branch(
        replace(plan, params={"base": base} if base else {}, choices=Choices(model=model))
    )


async def _show(
    plan: "Plan", as_json: bool, logs_root: Path | None, no_sandbox: bool, flags: list[str] | None = None
) -> int:
    """`flags` are those that a resume would need. Without them, the run is not one to resume."""
    from attractor.cli.attend import attend
    from attractor.cli.ending import WAITING, ending_of, prose_width
    from attractor.runs.launch import begin
    from attractor.views.terminal import review_as_data, review_for_terminal

    plan = replace(plan, directory=logs_root or plan.directory, sandboxed=not no_sandbox)
    result = await attend(lambda emit, asking: begin(replace(plan, emit=emit, interviewer=asking)))
    if as_json:
        show_json(review_as_data(result))
    else:
        show(review_for_terminal(result, prose_width()))
        say(f"The run is kept in {result.directory}", err=True)
    if result.state in ("stopped", "failed"):
        complain(result.reason)
    if flags is not None:
        show(ending_of(result, flags).next_steps(), err=True)
    return WAITING if result.state == "waiting" else int(not result.finished)
