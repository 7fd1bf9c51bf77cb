"""From an event to the job that it wakes. The Action and the server both come through here."""

from typing import Literal, NamedTuple

from attractor.github.models import Payload
from attractor.jobs.job import Report, Runner, skip
from attractor.record.faults import Fault

_PULL_EVENTS = ("pull_request", "pull_request_target")
_COMMENT_EVENTS = ("issue_comment", "pull_request_review", "pull_request_review_comment")


class Woken(NamedTuple):
    job: Literal["review", "lane"]
    number: int


def woken(event: str, payload: Payload) -> Woken | Report:
    """The job and what it should look at, or the reason for none."""
    if event in _COMMENT_EVENTS and payload.sender.endswith("[bot]"):
        return skip(f"the comment is by a bot, {payload.sender}")
    if event in ("issues", "issue_comment") and payload.issue is not None:
        return Woken("lane", payload.issue)
    if event not in _PULL_EVENTS or payload.pull is None:
        return skip(f"no pipeline is bound to the event {event}")
    if payload.action != "closed":
        return Woken("review", payload.pull)
    ours = payload.head_branch.startswith("attractor/")
    return Woken("lane", payload.pull) if ours else skip("the pull request is closed")


async def handle(event: str, payload: Payload, runner: Runner) -> Report:
    due = woken(event, payload)
    if isinstance(due, Report):
        return due
    if not runner.access.token:
        raise Fault("GITHUB_TOKEN is not set. Set it, or leave the action's github-token input out.")
    if due.job == "lane":
        from attractor.jobs.lane.attending import attend

        return await attend(due.number, runner)
    from attractor.jobs.review import review

    return await review(due.number, runner)
