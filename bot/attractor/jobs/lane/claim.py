"""What a thread's ref holds besides its run: who is at work, what is consumed, and what the run is for."""

import json
from datetime import datetime
from typing import Literal

from attractor.record.faults import Fault
from attractor.record.stored import Stored

VERSION = 1


class Consumed(Stored):
    """GitHub's ids only grow, so the latest of each kind stands for all before it."""

    label: int = 0
    comments: dict[str, int] = {}
    """By the number of the issue or pull request."""

    def covers(self, other: "Consumed") -> bool:
        return self.label >= other.label and all(
            self.comments.get(on, 0) >= last for on, last in other.comments.items()
        )

    def __or__(self, other: "Consumed") -> "Consumed":
        numbers = sorted({*self.comments, *other.comments})
        comments = {key: max(self.comments.get(key, 0), other.comments.get(key, 0)) for key in numbers}
        return Consumed(label=max(self.label, other.label), comments=comments)


class Order(Stored):
    """The label or command that last set a run going."""

    id: str
    by: str
    at: datetime
    text: str = ""
    """What followed the command, or the answer to the gate."""
    gate: str = ""
    journal_bytes: int = 0
    """How long the journal was then. An ending that lies beyond is this order's."""


class Ticket(Stored):
    pipeline: str
    subject: int
    """The issue or pull request on which it was asked for."""
    order: Order
    due: bool = True
    """The order has not been seen through to its comment. Otherwise the run waits for a person."""
    issue: str = ""
    """The digest of the issue's title and body when the run began."""
    criteria: str = ""
    pull: int | None = None
    """The pull request that the run has opened."""
    asked: str = ""
    """The gate that was last put to the maintainers."""
    asked_in: int = 0
    """The comment that first put it. Only a later one can answer it."""
    approver: str = ""
    anew: bool = False
    """It took the place of a run whose issue or criteria had changed."""
    ending: str = ""
    """Set once a person has ended the run, which then has only its last comment owed."""
    paused_in: int = 0
    """The comment that stopped it, while it is paused."""


class Claim(Stored):
    version: Literal[1]
    holder: str = ""
    expires: float = 0
    """In seconds since the epoch."""
    consumed: Consumed = Consumed.model_construct()
    ticket: Ticket | None = None

    def with_ticket(self, ticket: Ticket | None, consumed: Consumed) -> "Claim":
        return self.model_copy(update={"ticket": ticket, "consumed": consumed})

    @classmethod
    def parse(cls, content: bytes | None, ref: str) -> "Claim":
        if content is None:
            return cls(version=1)
        try:
            if (version := json.loads(content)["version"]) != VERSION:
                raise Fault(
                    f"{ref} has format {version}, and this release reads {VERSION}. Upgrade the action."
                )
            return cls.model_validate_json(content)
        except (ValueError, LookupError, TypeError):
            raise Fault(f"{ref} is corrupt. To give its run up: git push origin --delete {ref}") from None
