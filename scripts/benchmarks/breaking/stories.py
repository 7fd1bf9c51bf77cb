"""What people do on GitHub, one job's worth at a time, and what the models answer."""

from collections.abc import Callable
from typing import NamedTuple

from tests import lanes, reviewers
from tests.reviewers import DONE, finding
from tests.standins.models import Say


class Stage(NamedTuple):
    name: str
    deed: Callable
    """Acts on the hub, and gives the event that wakes the job."""
    script: Callable
    """Keeps no state, since a request may come twice."""


class Story(NamedTuple):
    stages: tuple[Stage, ...]
    role: Callable
    """Names the part that a model is playing in a request."""
    command: str
    """What a writer says to restart stopped work."""


def _open_a_pull(hub):
    settings = {".github/attractor.yml": "review: {check: high}"}
    return "pull_request", hub.event(reviewers.open_pull(hub, settings, {"rate.py": "rate = 1 / 0\n"}))


def _reply_and_push(hub):
    pull = hub.pulls[1]
    asked = next(one for one in hub.reviews(pull)[0]["comments"] if one["path"] == "app.py")
    thread = hub.threads(pull)[hub.reviews(pull)[0]["comments"].index(asked)]
    hub.reply_in_thread(pull, thread, "Why?")
    hub.commit("topic", {"rate.py": "rate = 1 / 2\n"})
    return "pull_request", hub.event(pull, "synchronize")


def _reviewer(request):
    return "answer" if "The maintainer octocat wrote" in request.prompt else reviewers.role(request)


def _after_the_fix(request):
    return Say("It divides by zero." if _reviewer(request) == "answer" else "", [DONE])


def _label(hub):
    hub.commit("main", lanes.PROJECT, signed=True)
    return hub.label(hub.open_issue("The mean is rounded down", lanes.REPORT), "ready:spec")


def _approve(hub):
    return hub.comment(hub.issues[1], "/attractor approve")


def _fixer(request):
    return lanes.Script()(request)


_FOUND = [finding(severity="medium"), finding(1, path="rate.py", quote="rate = 1 / 0"), DONE]

STORIES = {
    "review": Story(
        (
            Stage("open", _open_a_pull, reviewers.script(bugs=[_FOUND])),
            Stage("push", _reply_and_push, _after_the_fix),
        ),
        _reviewer,
        "/attractor review",
    ),
    "lane": Story(
        (Stage("label", _label, _fixer), Stage("approve", _approve, _fixer)), lanes.role, "/attractor resume"
    ),
}
