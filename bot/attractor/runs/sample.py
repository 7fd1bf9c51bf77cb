"""The sample repository, with a branch to review and an issue to fix."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from attractor.runs.directory import new_run_directory, runs_directory
from attractor.runs.locate import from_shelf
from attractor.runs.plan import Plan
from attractor.runs.settings import Settings
from attractor.runs.sources import SHIPPED, Shelf
from attractor.runs.trusted import Trusted
from attractor.workspace.git import Git

SAMPLE = SHIPPED / "sample"
REPLIES = SAMPLE / "replies"
_TIME = "2027-01-01T12:00:00Z"


async def create_sample(directory: Path, environment: Mapping[str, str]) -> None:
    """Leaves `main` and, checked out, a branch with one commit on top of it."""
    shutil.copytree(SAMPLE / "repository", directory, ignore=shutil.ignore_patterns("__pycache__"))
    git = Git.at(directory, environment).unconfigured(directory)
    git = git.with_settings(("user.name", "Attractor sample"), ("user.email", "sample@example.invalid"))
    # Fixed times give the same commits on every run, and the recorded replies may name them.
    git = git.with_variables(GIT_AUTHOR_DATE=_TIME, GIT_COMMITTER_DATE=_TIME)
    await git.output("init", "--quiet", "--initial-branch=main")
    await git.output("add", "--all")
    await git.output("commit", "--quiet", "--message=Add the order book")
    await git.output("switch", "--quiet", "--create", "order-search")
    await git.output("apply", "--index", str(SAMPLE / "change.patch"))
    await git.output("commit", "--quiet", f"--file={SAMPLE / 'change.txt'}")


def issue_plan(directory: Path, environment: Mapping[str, str]) -> Plan:
    """For a bug that the sample's change has brought in."""
    params = {"issue": (SAMPLE / "issue.md").read_text(encoding="utf-8")}
    trusted = Trusted(Settings(), (directory / "AGENTS.md").read_text(encoding="utf-8").strip(), {})
    run = new_run_directory(runs_directory(environment))
    return Plan(from_shelf("defect", Shelf({})), params, directory, run, environment, trusted)
