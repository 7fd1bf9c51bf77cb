"""Whether a pull request is owed a review. Pure."""

import re
from dataclasses import dataclass
from itertools import takewhile

from attractor.github.models import Pull
from attractor.record.faults import Fault

_DEPENDABOT = "dependabot[bot]"
_ID = re.compile("[0-9a-f]{10}")


@dataclass(frozen=True)
class Request:
    """What a maintainer asked for with `/attractor review`."""

    everything: bool = False
    may_run: bool = False
    dismissed: tuple[str, ...] = ()

    @classmethod
    def read(cls, text: str, pull: Pull) -> "Request":
        word, *rest = re.findall(r"\w+", text.lower()) or [""]
        # A short id won't do: a fork's author can make another commit that has it.
        if word == "run" and rest[:1] != [pull.head]:
            raise Fault(
                "To let a fork's code run, give the full id of its present head: "
                f"`/attractor review run {pull.head}`."
            )
        if word == "dismiss":
            if not (ids := tuple(takewhile(_ID.fullmatch, rest))):
                raise Fault("Give a finding's id from the check run: `/attractor review dismiss ID`.")
            return cls(dismissed=ids)
        return cls(everything=word in ("all", "full", "run"), may_run=word == "run")


def out_of_reach(pull: Pull, has_key: bool) -> str | None:
    """The reason, if this job can do nothing for it."""
    if pull.state != "open":
        return "the pull request is closed"
    if not has_key and pull.from_fork:
        return (
            "the pull request is from a fork, so GitHub gives this job no secrets. "
            "A maintainer can comment `/attractor review`"
        )
    if not has_key and pull.author == _DEPENDABOT:
        return "the pull request is Dependabot's, and there is no model key among Dependabot's own secrets"
    return None


def only_on_request(pull: Pull, when: str = "push", reviewed_before: bool = False) -> str | None:
    """The reason, if it is reviewed only when a maintainer asks."""
    if pull.draft:
        return "the pull request is a draft"
    if pull.head_branch.startswith("attractor/") and not pull.from_fork:
        return "the pull request is the bot's own"
    if when == "command" or (when == "open" and reviewed_before):
        return f"`review.when` is {when}"
    return None
