"""`attractor init`: sets a repository up for the bot."""

import json
import os
import re
from pathlib import Path

import click

from attractor import __version__
from attractor.cli import options
from attractor.cli.output import say, show_json
from attractor.cli.signals import run_interruptibly
from attractor.record.faults import Fault

_WORKFLOW = ".github/workflows/attractor.yml"
_ISSUE_TEMPLATES = ".github/ISSUE_TEMPLATE"
_ON_GITHUB = re.compile(r"github\.com[:/]([\w-]+/[\w.-]+?)(?:\.git)?/?$")


def _action_reference(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value and not re.fullmatch(r"[\w-]+/[\w./-]+@[\w./-]+", value):
        raise click.BadParameter("write it as OWNER/REPOSITORY@COMMIT.")
    return value


def _schedule(context: click.Context, option: click.Parameter, value: str) -> str:
    from attractor.checks.drift.schedule import checked_cron

    try:
        return "" if value.strip().lower() == "never" else checked_cron(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _workflows(context: click.Context, option: click.Parameter, names: tuple[str, ...]) -> list[str]:
    for name in names:
        if name.strip().lower() in ("", "attractor") or name.endswith((".yml", ".yaml")):
            raise click.BadParameter("give the `name:` of a workflow other than the bot's own, such as CI.")
    return [name.strip() for name in names]


@click.command()
@click.option(
    "--provider",
    type=click.Choice(["anthropic", "openai", "gemini"], case_sensitive=False),
    help="Whose key the workflow passes on. By default the one that is set here, or else anthropic.",
)
@click.option(
    "--action",
    "uses",
    metavar="OWNER/REPOSITORY@COMMIT",
    callback=_action_reference,
    help="Where the workflow gets the action. By default, where this copy was installed from.",
)
@click.option(
    "--drift-schedule",
    "schedule",
    metavar="CRON",
    default="17 5 * * 1",
    callback=_schedule,
    help="When to review the documents for drift, in UTC, or never. By default on Monday mornings.",
)
@click.option(
    "--fix-ci",
    "watched",
    metavar="WORKFLOW",
    multiple=True,
    callback=_workflows,
    help="Try a fix when the workflow of this name fails on a pull request. Repeatable.",
)
@click.option(
    "--learn-schedule",
    "learning",
    metavar="CRON",
    default="never",
    callback=_schedule,
    help="When to propose lessons for the playbook, in UTC. By default only when asked.",
)
@click.option("--force", is_flag=True, help="Replace a workflow that is already there.")
@options.as_json
def init(
    provider: str | None,
    uses: str | None,
    schedule: str,
    watched: list[str],
    learning: str,
    force: bool,
    as_json: bool,
) -> None:
    """Write the workflow, the settings and an issue template, and create the labels."""
    if learning and learning == schedule:
        raise click.UsageError("A workflow tells its schedules apart by their times. Give learn another.")
    written, labels, steps = run_interruptibly(_init(provider, uses, schedule, watched, learning, force))
    if as_json:
        show_json({"written": written, "labels": labels, "next": steps})
    else:
        say("\n".join(f"Wrote {path}" for path in written))
        for label in labels:
            say(f"Created the label {label}")
        steps = [step.replace("\n", "\n       ") for step in steps]
        say("\nNext:\n" + "\n".join(f"  {number}. {step}" for number, step in enumerate(steps, 1)))


async def _init(
    provider: str | None, uses: str | None, schedule: str, watched: list[str], learning: str, force: bool
) -> tuple[list[str], list[str], list[str]]:
    """The files that were written, the labels that were created, and what is left for the user to do."""
    from attractor.cli.labels import create_labels
    from attractor.llm.providers import default_model
    from attractor.record.templates import Templates
    from attractor.runs.settings import PATHS
    from attractor.workspace.repository import Repository

    repository = await Repository.open(Path.cwd(), os.environ)
    provider = provider or (default_model(os.environ) or "anthropic").partition("/")[0]
    origin = await repository.git.answer("config", "remote.origin.url") or ""
    steps = [
        f"Add your key as a secret:  gh secret set {provider.upper()}_API_KEY",
        'In the Actions settings, turn on "Allow GitHub Actions to create and approve pull requests".',
    ]
    if uses is None:
        url, revision = await _installed_from()
        if home := _ON_GITHUB.search(url):
            uses = f"{home[1]}@{revision}"
        else:
            own = _ON_GITHUB.search(origin)
            uses = f"{own[1].partition('/')[0] if own else 'OWNER'}/attractor-bot@{revision}"
            steps.insert(
                0, f"This copy was not installed from GitHub. Point `uses: {uses}` at one that is there."
            )

    templates = Templates(__file__)
    workflow = (
        templates.render(
            "workflow", provider=provider, uses=uses, schedule=schedule, watched=watched, learning=learning
        )
        + "\n"
    )
    path = repository.root / _WORKFLOW
    if path.exists() and path.read_bytes() != workflow.encode() and not force:
        raise Fault(
            f"{_WORKFLOW} is already there, and differs. Nothing was written. To replace it, add --force."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(workflow)
    written = [_WORKFLOW]
    if not any((repository.root / name).exists() for name in PATHS):
        (repository.root / PATHS[0]).write_text(templates.render("settings", watched=watched) + "\n")
        written.append(PATHS[0])
    elif watched:
        steps.append(f"Set `fix_ci: true` in {PATHS[0]}.")
    if _lacks_a_bug_report(repository.root / _ISSUE_TEMPLATES):
        written.append(f"{_ISSUE_TEMPLATES}/bug_report.yml")
        (repository.root / _ISSUE_TEMPLATES).mkdir(exist_ok=True)
        (repository.root / written[-1]).write_text(templates.render("bug_report") + "\n")
    labels, left = await create_labels(origin, os.environ)
    return written, labels, [*steps, *left, "Commit these files and push them to the default branch."]


def _lacks_a_bug_report(templates: Path) -> bool:
    if not templates.is_dir():
        return not os.path.lexists(templates)  # older repositories have one template, in a file of this name
    return not any(re.search(r"(?<![a-z])(?:bug|defect)", path.name.lower()) for path in templates.iterdir())


async def _installed_from() -> tuple[str, str]:
    """The address of this copy's repository, which may be empty, and its commit or else its version's tag."""
    from importlib.metadata import distribution
    from urllib.parse import unquote, urlsplit

    from attractor.workspace.git import Git

    origin = json.loads(distribution("attractor-bot").read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        return origin["url"], origin["vcs_info"]["commit_id"]
    clone = Path(unquote(urlsplit(origin.get("url", "")).path))
    if "dir_info" in origin and (clone / ".git").exists():
        git = Git.at(clone, os.environ)
        return await git.answer("config", "remote.origin.url") or "", await git.text("rev-parse", "HEAD")
    return "", f"v{__version__}"
