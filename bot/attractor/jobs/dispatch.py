"""From an event to the job that it wakes. The Action and the server both come through here."""

from attractor.github.models import Payload
from attractor.jobs.job import Report, Runner, skip

_PULL_EVENTS = ("pull_request", "pull_request_target")
_COMMENT_EVENTS = ("issue_comment", "pull_request_review", "pull_request_review_comment")


def woken_pull(event: str, payload: Payload) -> int | Report:
    """The pull request to look at, or the reason for none."""
    if event in _COMMENT_EVENTS and payload.sender.endswith("[bot]"):
        return skip(f"the comment is by a bot, {payload.sender}")
    if event not in _PULL_EVENTS or payload.pull is None:
        return skip(f"no pipeline is bound to the event {event}")
    if payload.action == "closed":
        return skip("the pull request is closed")
    return payload.pull


async def handle(event: str, payload: Payload, runner: Runner) -> Report:
    woken = woken_pull(event, payload)
    if isinstance(woken, Report):
        return woken
    from attractor.jobs.review import review

    return await review(woken, runner)
