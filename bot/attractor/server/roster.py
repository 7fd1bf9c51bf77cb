"""Which workers are alive. DBOS moves a dead one's jobs, but leaves it to us to say who is dead."""

from collections.abc import Collection
from time import monotonic

import sqlalchemy as sa

from attractor.server.database import metadata, upsert

_workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("beats", sa.BigInteger, nullable=False),
)


class Roster:
    """It counts beats, so the machines' clocks need not agree."""

    def __init__(self, engine: sa.Engine, me: str, dead_seconds: float) -> None:
        self._engine = engine
        self._me = me
        self._dead_seconds = dead_seconds
        self._heard: dict[str, tuple[int, float]] = {}
        """Each worker's last beat, and when we first saw that."""
        self._beaten = self._looked = monotonic()

    @property
    def silent(self) -> bool:
        """For so long that the others may take this worker for dead."""
        return monotonic() - self._beaten > self._dead_seconds

    def beat(self) -> None:
        began = monotonic()
        insert = upsert(self._engine, _workers).values(id=self._me, beats=0)
        with self._engine.begin() as connection:
            connection.execute(
                insert.on_conflict_do_update(index_elements=["id"], set_={"beats": _workers.c.beats + 1})
            )
        self._beaten = began

    def dead_among(self, workers: Collection[str]) -> list[str]:
        """Also strikes off all who have been silent for too long."""
        with self._engine.connect() as connection:
            beats = {row.id: row.beats for row in connection.execute(sa.select(_workers))}
        now = monotonic()
        if now - self._looked > self._dead_seconds / 2:
            self._heard.clear()  # what kept us from the database may have kept the others too
        self._looked = now
        kept = {name: heard for name, heard in self._heard.items() if beats.get(name) == heard[0]}
        self._heard = {name: kept.get(name, (count, now)) for name, count in beats.items()}
        gone = {name for name, (_, since) in self._heard.items() if now - since > self._dead_seconds}
        self._strike(gone)
        return [name for name in workers if name != self._me and (name in gone or name not in beats)]

    def leave(self) -> None:
        self._strike([self._me])

    def _strike(self, workers: Collection[str]) -> None:
        if workers:
            with self._engine.begin() as connection:
                connection.execute(_workers.delete().where(_workers.c.id.in_(workers)))


def head_count(engine: sa.Engine) -> int:
    with engine.connect() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(_workers)) or 0
