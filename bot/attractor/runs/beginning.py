"""What a run began from, beyond its pipeline and params. A replay needs it, and nothing else does."""

from pathlib import Path
from typing import Literal

from attractor.checks.review.known import Known
from attractor.record.artifacts import write_whole
from attractor.record.faults import Fault
from attractor.record.stored import Stored
from attractor.runs.plan import Plan
from attractor.workspace.git import Git, GitError

_EARLIER = "artifacts/earlier-reviews.json"


class Earlier(Stored):
    """What a review knew of those before it."""

    version: Literal[1]
    since: str = ""
    starts: dict[str, int] = {}
    known: tuple[Known, ...] = ()
    affordable: bool = True


async def commits_of(plan: Plan) -> dict[str, str]:
    """As fields of the journal's first entry."""
    if not plan.trusted.commit:
        return {}
    found = {"settings_commit": plan.trusted.commit}
    if plan.choices.review or plan.choices.simulate or plan.destination:
        return found
    try:
        said = await Git.at(plan.cwd, plan.environment).text(
            "rev-parse", "HEAD", "--symbolic-full-name", "HEAD"
        )
    except GitError:  # the branch has no commit yet
        return found
    commit, _, branch = said.partition("\n")
    return found | {"commit": commit, "branch": branch}


def keep_earlier(plan: Plan) -> None:
    scope = plan.subject.scope
    if scope.since or scope.earlier or not scope.affordable:
        known = tuple(one.known for one in scope.earlier)
        earlier = Earlier(
            version=1, since=scope.since, starts=dict(scope.starts), known=known, affordable=scope.affordable
        )
        (plan.directory / _EARLIER).parent.mkdir(exist_ok=True)
        write_whole(plan.directory / _EARLIER, plan.secrets.scrubbed(earlier)[1])


def read_earlier(directory: Path) -> Earlier:
    try:
        return Earlier.model_validate_json((directory / _EARLIER).read_bytes())
    except FileNotFoundError:
        return Earlier(version=1)
    except ValueError:
        raise Fault(
            f"{directory / _EARLIER} is corrupt, or of a later release. Restore it, or upgrade."
        ) from None
