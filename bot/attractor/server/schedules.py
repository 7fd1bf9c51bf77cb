"""When each repository's drift review is due.

DBOS's schedules take a thread each, which ten thousand repositories can't have.
"""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa
from croniter import CroniterError, croniter

from attractor.record.faults import Fault
from attractor.server.database import metadata, upsert
from attractor.server.job import Job
from attractor.server.queue import Queue

_schedules = sa.Table(
    "schedules",
    metadata,
    sa.Column("repository", sa.Text, primary_key=True),
    sa.Column("cron", sa.Text, nullable=False),
    sa.Column("due", sa.BigInteger, nullable=False, index=True),
)
_AT_ONCE = 200


class Schedules:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def set(self, repository: str, cron: str | None, now: datetime) -> None:
        """One that is unchanged keeps its time, also if that has passed."""
        with self._engine.begin() as connection:
            if cron is None:
                connection.execute(_schedules.delete().where(_is(repository)))
                return
            row = {"repository": repository, "cron": cron, "due": _next(cron, now)}
            insert = upsert(connection, _schedules).values(row)
            connection.execute(
                insert.on_conflict_do_update(
                    index_elements=["repository"], set_=row, where=_schedules.c.cron != cron
                )
            )

    def keep_only(self, repositories: Collection[str]) -> None:
        with self._engine.begin() as connection:
            for gone in {*connection.scalars(sa.select(_schedules.c.repository))}.difference(repositories):
                connection.execute(_schedules.delete().where(_is(gone)))

    def submit_due(self, now: datetime, queue: Queue) -> None:
        """Times that were missed while the server was down give one review."""
        query = sa.select(_schedules).where(_schedules.c.due <= int(now.timestamp())).limit(_AT_ONCE)
        with self._engine.connect() as connection:
            rows = connection.execute(query).all()
        for repository, cron, due in rows:
            queue.submit(Job(version=1, key=str(due), kind="drift", repository=repository, event="schedule"))
            update = _schedules.update().where(_is(repository), _schedules.c.due == due)
            with self._engine.begin() as connection:
                connection.execute(update.values(due=_next(cron, now)))


def _is(repository: str) -> sa.ColumnElement[bool]:
    return _schedules.c.repository == repository


def _next(cron: str, after: datetime) -> int:
    try:
        return int(croniter(cron, after).get_next(float))
    except CroniterError:
        raise Fault(
            f'The schedule "{cron}" names no time that will come. Correct `drift.schedule`.'
        ) from None
