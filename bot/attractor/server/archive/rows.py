"""What the archive's queries give."""

import time
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Select, and_, case, select

from attractor.record.usage import Usage
from attractor.server.archive.tables import runs

State = Literal["queued", "running", "waiting", "stopped", "finished", "failed", "cancelled", "ended"]

SILENT_SECONDS = 60
"""A run at work is heard of each second. After this long, its worker is taken to have died."""
CANCEL_SECONDS = 3600
"""A cancel whose errand was lost must not stop the run when it is resumed another day."""


def usage_of(usd: float, tokens: int, unpriced: int) -> Usage:
    """The archive keeps no count of each kind of token."""
    return Usage(input=int(tokens), usd=usd, unpriced=int(unpriced))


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
    revision: int
    """It grows with each change."""
    key: str
    """That of its directory. Empty until it has begun."""
    cancel: bool
    """Someone has asked for that."""
    silent: bool
    state: State

    @property
    def usage(self) -> Usage:
        return usage_of(self.usd, self.tokens, self.unpriced)

    @property
    def is_over(self) -> bool:
        return self.state in ("finished", "failed", "cancelled", "ended")

    @property
    def is_at_rest(self) -> bool:
        """No job is expected to go on with it. One whose worker has died is about to be recovered."""
        return self.is_over or (self.state == "stopped" and not self.silent)


class KeptEvent(NamedTuple):
    id: int
    kind: str
    data: dict[str, object]


def cancel_asked() -> ColumnElement[bool]:
    return runs.c.cancel > time.time() - CANCEL_SECONDS


def _silent() -> ColumnElement[bool]:
    return and_(runs.c.state == "running", runs.c.updated < time.time() - SILENT_SECONDS)


def present_state() -> ColumnElement[str]:
    return case((_silent(), "stopped"), else_=runs.c.state)


def select_runs() -> Select[*tuple[Any, ...]]:
    return select(
        *(runs.c[field.name] for field in fields(ArchivedRun)[:-3]),
        cancel_asked(),
        _silent(),
        present_state(),
    )
