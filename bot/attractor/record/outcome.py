"""What one step of a run came to."""

from enum import StrEnum

from pydantic import JsonValue

from attractor.record.stored import Stored


class Status(StrEnum):
    SUCCESS = "success"
    PARTIAL_SUCCESS = "partial_success"
    RETRY = "retry"
    FAIL = "fail"
    SKIPPED = "skipped"

    @property
    def passed(self) -> bool:
        return self in (Status.SUCCESS, Status.PARTIAL_SUCCESS)


class Trail(Stored):
    """What the walk must know of the nodes that ran inside a step, such as in the branches of a fork."""

    latest: dict[str, Status]
    walked_past: tuple[str, ...] = ()
    """Nodes that failed and were left behind on a plain edge."""


class Outcome(Stored):
    status: Status
    preferred_label: str = ""
    suggested_next_ids: tuple[str, ...] = ()
    context_updates: dict[str, JsonValue] = {}
    notes: str = ""
    """For a status other than success, the reason."""
    trail: Trail | None = None

    @classmethod
    def failure(cls, reason: str) -> "Outcome":
        return cls(status=Status.FAIL, notes=reason)


SUCCESS = Outcome(status=Status.SUCCESS)
