"""The inputs of a review."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from attractor.checks.prose import visible_text
from attractor.checks.subject import Subject
from attractor.record.faults import Fault
from attractor.runs.directory import new_run_directory
from attractor.runs.locate import from_shelf
from attractor.runs.plan import Plan
from attractor.runs.sources import Shelf
from attractor.runs.trusted import Trusted, default_branch, named_commit
from attractor.workspace.diff import Change
from attractor.workspace.origin import fetch_contents
from attractor.workspace.repository import Repository

_MOST_MESSAGES = 30


def review_plan(repository: Repository, trusted: Trusted, environment: Mapping[str, str], runs: Path) -> Plan:
    """The repository's review pipeline, with no change to review yet."""
    pipeline = from_shelf(trusted.settings.pipelines.pull_request, Shelf(trusted.files))
    return Plan(pipeline, {}, repository.root, new_run_directory(runs), environment, trusted)


async def reviewing(plan: Plan, repository: Repository, base: str, head: str, description: str) -> Plan:
    """`base` is the merge base."""
    return replace(
        plan,
        params={**plan.params, "base": base, "head": head, "description": visible_text(description)},
        choices=plan.choices.model_copy(update={"review": True}),
        subject=Subject((repository, await Change.between(repository, base, head))),
    )


async def reviewing_branch(plan: Plan) -> Plan:
    """The param `head` against `base`. By default that is HEAD against the default branch."""
    repository = await Repository.open(plan.cwd, plan.environment)
    head, base = await named_commit(repository, plan.params.get("head", "HEAD")), plan.params.get("base")
    against = await named_commit(repository, base) if base else await default_branch(repository)
    if against is None:
        raise Fault("There is no default branch to compare with. Name a base, as with --base.")
    merge_base = await repository.merge_base(against, head)
    if merge_base is None:
        remedy = "Run `git fetch --unshallow`." if repository.shallow_commits else "Name another base."
        raise Fault(f"HEAD shares no history here with {base or 'the default branch'}. {remedy}")
    await fetch_contents(repository.git, merge_base, head)
    log = ("log", "--no-show-signature", "--reverse", "--format=%B", f"--max-count={_MOST_MESSAGES}")
    description = plan.params.get("description") or await repository.git.text(*log, f"{merge_base}..{head}")
    return await reviewing(plan, repository, merge_base, head, description)
