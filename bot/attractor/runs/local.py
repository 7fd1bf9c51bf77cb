"""The inputs for reviewing a branch on one's own machine."""

import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from attractor.record.faults import Fault
from attractor.runs.review import ReviewRequest
from attractor.runs.trusted import Trusted
from attractor.workspace.diff import Change
from attractor.workspace.origin import fetch_contents
from attractor.workspace.repository import Repository

_DEFAULT_BRANCHES = (
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
)
_MOST_MESSAGES = 30


def new_run_directory(parent: Path) -> Path:
    return parent / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def runs_directory(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "attractor/runs"


async def local_request(
    directory: Path, environment: Mapping[str, str], base: str | None = None, settings_from: str | None = None
) -> ReviewRequest:
    """HEAD against its merge base with `base`, described by its commit messages."""
    repository = await Repository.open(directory, environment)
    head = await _commit(repository, "HEAD")
    default = await _default_branch(repository)
    against = await _commit(repository, base) if base else default
    if against is None:
        raise Fault("There is no default branch to compare with. Name one with --base.")
    merge_base = await repository.merge_base(against, head)
    if merge_base is None:
        remedy = "Run `git fetch --unshallow`." if repository.shallow_commits else "Name another with --base."
        raise Fault(f"HEAD shares no history here with {base or 'the default branch'}. {remedy}")
    settled = await _commit(repository, settings_from) if settings_from else default or against
    await fetch_contents(repository.git, merge_base, head, settled)
    log = ("log", "--no-show-signature", "--reverse", "--format=%B", f"--max-count={_MOST_MESSAGES}")
    return ReviewRequest(
        repository,
        await Change.between(repository, merge_base, head),
        await repository.git.text(*log, f"{merge_base}..{head}"),
        await Trusted.at(repository, settled),
        environment,
        new_run_directory(runs_directory(environment)),
    )


async def _commit(repository: Repository, name: str) -> str:
    if commit := await repository.commit(name):
        return commit
    raise Fault(f'"{name}" names no commit in {repository.root}. Check the name, or fetch or commit first.')


async def _default_branch(repository: Repository) -> str | None:
    for ref in _DEFAULT_BRANCHES:
        if commit := await repository.commit(ref):
            return commit
    return None
