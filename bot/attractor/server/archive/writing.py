"""Stores what is new of a run. Each function is part of its caller's transaction."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from hashlib import sha256

from sqlalchemy import Connection, Update, delete, func, insert, select, update

from attractor.record.usage import Usage
from attractor.server.archive import tables
from attractor.server.archive.files import Chunk
from attractor.server.archive.narration import Told, told
from attractor.server.archive.rows import cancel_asked
from attractor.views.lines import printable

OPEN = ("queued", "running", "waiting", "stopped")
"""The states from which a run may still go on."""


def run_id(repository: str, key: str) -> str:
    return sha256(f"{repository.lower()} {key}".encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Batch:
    run: str
    writer: str
    number: int
    """A writer's first batch takes the run over."""
    origin: Mapping[str, object]
    """Columns that are set once."""
    standing: Mapping[str, object]
    chunks: Sequence[Chunk]
    events: Sequence[Told]
    sums: Mapping[tuple[str, date], Usage]


def store(connection: Connection, batch: Batch) -> bool:
    """Safe to repeat. Gives whether someone has asked for the run to be cancelled."""
    runs, now = tables.runs, time.time()
    its = runs.c.id == batch.run
    # Writing first takes the row's lock, in both databases.
    locking = update(runs).where(its).values(batch=runs.c.batch)
    row = connection.execute(
        locking.returning(runs.c.writer, runs.c.batch, cancel_asked().label("cancel"))
    ).first()
    if row is None and not batch.number:
        connection.execute(insert(runs).values(id=batch.run, updated=now, **batch.origin, **batch.standing))
    # A worker that was taken for dead may still be at work. Its spending counts, and its files don't.
    _charge(connection, batch)
    if row.batch < batch.number if row and row.writer == batch.writer else not batch.number:
        revision = runs.c.revision + (1 if batch.chunks or batch.events else 0)
        taken = {"writer": batch.writer, "batch": batch.number, "updated": now, "revision": revision}
        connection.execute(update(runs).where(its).values(**taken, **batch.standing))
        keep(connection, batch.run, batch.chunks)
        tell(connection, batch.run, batch.events)
        if row and row.cancel and batch.standing["state"] == "stopped":
            close(connection, batch.run, "cancelled", "It was cancelled.")
    return bool(row and row.cancel)


def revise(run: str) -> Update:
    """For a change that the run's page must show."""
    runs = tables.runs
    return update(runs).where(runs.c.id == run).values(revision=runs.c.revision + 1)


def keep(connection: Connection, run: str, chunks: Sequence[Chunk]) -> None:
    kept = tables.chunks
    for chunk in chunks:
        replaced = kept.c.run == run, kept.c.path == chunk.path, kept.c.start >= chunk.start
        connection.execute(delete(kept).where(*replaced))
        connection.execute(insert(kept).values(run=run, **chunk._asdict()))


def tell(connection: Connection, run: str, events: Sequence[Told]) -> None:
    """The caller holds the lock on the run's row, so ids are seen in their order."""
    if events:
        last = connection.scalar(select(func.max(tables.events.c.id)).where(tables.events.c.run == run)) or 0
        rows = [{"run": run, "id": number, **one._asdict()} for number, one in enumerate(events, last + 1)]
        connection.execute(insert(tables.events), rows)


def close(connection: Connection, run: str, state: str, note: str) -> None:
    """For an ending that the journal doesn't have. A run that is over stays as it is."""
    note = printable(note)
    closing = revise(run).where(tables.runs.c.state.in_(OPEN))
    if connection.execute(
        closing.values(state=state, note=note, updated=time.time(), active=[], writer="")
    ).rowcount:
        tell(connection, run, [told(f"Pipeline{state.title()}", error=note)])


def let_go(connection: Connection, run: str, note: str) -> None:
    asked = connection.scalar(revise(run).returning(cancel_asked()))
    close(connection, run, "cancelled" if asked else "ended", note)


def _charge(connection: Connection, batch: Batch) -> None:
    spending = tables.spending
    for (stretch, day), usage in batch.sums.items():
        its = spending.c.run == batch.run, spending.c.stretch == stretch, spending.c.day == day
        known = connection.scalar(select(spending.c.tokens).where(*its))
        sums = {"usd": usage.usd, "tokens": usage.tokens, "unpriced": usage.unpriced}
        if known is None:
            place = {"run": batch.run, "stretch": stretch, "day": day}
            connection.execute(
                insert(spending).values(repository=batch.origin["repository"], **place, **sums)
            )
        elif known < usage.tokens:
            connection.execute(update(spending).where(*its).values(**sums))
