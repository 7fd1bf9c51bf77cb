"""What the archive's queries give."""

import time
from dataclasses import dataclass, fields
from datetime import date
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Select, and_, case, select

from attractor.record.usage import Usage
from attractor.server.archive.tables import runs

State = Literal["queued", "running", "waiting", "stopped", "finished", "failed", "cancelled"]

SILENT_SECONDS = 60
"""A run at work is heard of each second. After this long, its worker is taken to have died."""


def _usage(usd: float, tokens: int, unpriced: int) -> Usage:
    return Usage(input=tokens, usd=usd, unpriced=unpriced)


@dataclass(frozen=True)
class ArchivedRun:
    id: str
    repository: str
    """Empty for a pipeline that was submitted through the API."""
    number: int
    pipeline: str
    title: str
    note: str
    """What the journal can't tell, such as why the run was cancelled."""
    began: float
    updated: float
    seconds: float
    usd: float
    tokens: int
    unpriced: int
    active: list[str]
    """The steps at work."""
    cancel: bool
    """Someone has asked for that."""
    revision: int
    """It grows with each change."""
    key: str
    """That of its directory. Empty until it has begun."""
    state: State

    @property
    def usage(self) -> Usage:
        return _usage(self.usd, self.tokens, self.unpriced)

    @property
    def is_over(self) -> bool:
        return self.state in ("finished", "failed", "cancelled")


class Spending(NamedTuple):
    repository: str
    day: date
    usd: float
    tokens: int
    unpriced: int

    @property
    def usage(self) -> Usage:
        return _usage(self.usd, self.tokens, self.unpriced)


class KeptEvent(NamedTuple):
    id: int
    kind: str
    data: dict[str, object]


def present_state() -> ColumnElement[str]:
    silent = and_(runs.c.state == "running", runs.c.updated < time.time() - SILENT_SECONDS)
    return case((silent, "stopped"), else_=runs.c.state)


def select_runs() -> Select[*tuple[Any, ...]]:
    return select(*(runs.c[field.name] for field in fields(ArchivedRun)[:-1]), present_state())
