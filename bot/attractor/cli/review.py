"""`attractor review` and `attractor demo`: a review in the terminal."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from attractor.cli.output import complain, progress, say
from attractor.cli.signals import run_interruptibly

if TYPE_CHECKING:
    from attractor.runs.review import ReviewRequest

_model = click.option("--model", metavar="PROVIDER/NAME", help="Such as anthropic/claude-sonnet-5-6.")
_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
_no_sandbox = click.option(
    "--no-sandbox", is_flag=True, help="Let the model's commands run unconfined, as you."
)
_logs_root = click.option(
    "--logs-root", type=click.Path(file_okay=False, path_type=Path), help="Keep the run in this directory."
)


@click.command()
@click.option("--base", metavar="REF", help="What to compare with. By default, the default branch.")
@click.option(
    "--settings-from", metavar="REF", help="Take settings and prompts from here, not the default branch."
)
@_model
@_json
@_logs_root
@_no_sandbox
def review(
    base: str | None,
    settings_from: str | None,
    model: str | None,
    as_json: bool,
    logs_root: Path | None,
    no_sandbox: bool,
) -> None:
    """Review the commits on the current branch."""
    from attractor.runs.local import local_request

    async def work() -> int:
        request = await local_request(Path.cwd(), dict(os.environ), base, settings_from)
        if await request.repository.git.text(
            "--no-optional-locks", "status", "--porcelain", "--untracked-files=no"
        ):
            say("warning: uncommitted changes are not reviewed. Commit them to include them.", err=True)
        return await _show(replace(request, model=model), as_json, logs_root, no_sandbox)

    raise SystemExit(run_interruptibly(work()))


@click.command()
@_model
@_json
@_logs_root
@_no_sandbox
def demo(model: str | None, as_json: bool, logs_root: Path | None, no_sandbox: bool) -> None:
    """Review a sample change: with your model if a key is set, or else from recorded replies."""
    from tempfile import TemporaryDirectory

    from attractor.llm.providers import default_model
    from attractor.llm.replay import Replay
    from attractor.runs.local import local_request
    from attractor.runs.sample import REPLIES, create_sample

    environment = dict(os.environ)
    model = model or environment.get("ATTRACTOR_MODEL") or default_model(environment)

    async def work(directory: Path) -> int:
        await create_sample(directory, environment)
        request = replace(await local_request(directory, environment), model=model)
        say(f'Reviewing the sample change "{request.description.splitlines()[0]}".', err=as_json)
        if model:
            say(f"Using {model}.", err=True)
        else:
            say(
                "No model key is set, so this replays recorded, model-written replies.\n"
                "The pipeline, the tools and the checks run for real.\n"
                "Set ANTHROPIC_API_KEY or OPENAI_API_KEY to use a model.",
                err=as_json,
            )
            request = replace(request, replay=Replay(REPLIES))
        return await _show(request, as_json, logs_root, no_sandbox)

    with TemporaryDirectory(prefix="attractor-") as temporary:
        raise SystemExit(run_interruptibly(work(Path(temporary) / "sample")))


async def _show(request: "ReviewRequest", as_json: bool, logs_root: Path | None, no_sandbox: bool) -> int:
    import json

    from rich.console import Console

    from attractor.runs.review import run_review
    from attractor.views.terminal import review_as_data, review_for_terminal
    from attractor.workspace.sandbox import NoSandbox

    request = replace(request, directory=logs_root or request.directory, sandboxed=not no_sandbox)
    try:
        result = await run_review(request, progress())
    except NoSandbox as fault:
        raise NoSandbox(f"{fault} Or, for code that you trust, add --no-sandbox.") from None
    if as_json:
        click.echo(request.secrets.redact(json.dumps(review_as_data(result), indent=2)))
    else:
        console = Console(soft_wrap=True)
        for part in review_for_terminal(result, request.secrets, min(console.width, 110)):
            console.print(part)
        say(f"The run is kept in {result.directory}", err=True)
    if result.state != "finished":
        complain(result.reason)
    return int(not result.finished)
