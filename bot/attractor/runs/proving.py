"""Plans that run a repository's tests and no model."""

import re
from collections.abc import Mapping
from pathlib import Path

from attractor.record.faults import Fault
from attractor.runs.directory import new_run_directory, runs_directory
from attractor.runs.locate import Dot, from_shelf, locate
from attractor.runs.plan import Plan
from attractor.runs.settings import Settings
from attractor.runs.sources import Shelf
from attractor.runs.trusted import Trusted, default_branch, named_commit
from attractor.workspace.origin import Origin
from attractor.workspace.repository import Repository

_READY = Dot(
    'digraph { start [shape=Mdiamond] ready [type="check.ready"] end [shape=Msquare] start -> ready -> end }'
)


async def proof_plan(
    directory: Path,
    environment: Mapping[str, str],
    trusted: Trusted,
    head: str,
    base: str | None,
    feature: bool,
) -> Plan:
    """Proves the commits from the base to the head. A full hash that is not here is fetched."""
    repository = await Repository.open(directory, environment)
    hashes = [name for name in (head, base) if name and re.fullmatch(r"[0-9a-f]{40,64}", name)]
    if absent := [name for name in hashes if not await repository.commit(name)]:
        await Origin(repository, repository.git).fetch(*absent)
    head = await named_commit(repository, head)
    base = await named_commit(repository, base or await default_branch(repository) or "HEAD")
    if await repository.merge_base(base, head) == head:
        raise Fault(
            f"{head[:7]} has no commits that {base[:7]} lacks. Name the commit before the change, as with "
            "--base HEAD~1."
        )
    # What the messages say is all that is known of the fault, as when it is itself an ImportError.
    messages = await repository.git.text(
        "log", "--no-show-signature", "--format=%B", "-30", f"{base}..{head}"
    )
    params = {"base": base, "head": head, "issue": messages} | ({"feature": "true"} if feature else {})
    run = new_run_directory(runs_directory(environment))
    return Plan(from_shelf("prove", Shelf(trusted.files)), params, repository.root, run, environment, trusted)


async def trial_plan(directory: Path, environment: Mapping[str, str], settings: Settings, run: Path) -> Plan:
    """Sets the project up at HEAD, and runs its tests."""
    pipeline = await locate(_READY, directory, environment)
    return Plan(pipeline, {}, directory, run, environment, Trusted(settings, "", {}))
