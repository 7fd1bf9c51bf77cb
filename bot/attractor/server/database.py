"""The one database, SQLite or PostgreSQL, which the queue shares with our own tables."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ParamSpec, TypeVar
from zlib import crc32

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from attractor.record.faults import Fault

metadata = sa.MetaData()
"""Modules declare their tables here. A new table needs no migration."""

UNAVAILABLE = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)
"""What a statement raises while the database is down, full or too busy."""

_MIGRATIONS: tuple[Callable[[sa.Connection], None], ...] = ()
"""Each changes the tables of one version to those of the next. Only ever append."""

VERSION = len(_MIGRATIONS) + 1

_schema = sa.Table("schema_version", metadata, sa.Column("version", sa.Integer, nullable=False))
_PATIENCE = 5
"""In seconds. GitHub waits ten for an answer."""
_log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")


def connect(url: sa.URL, connections: int = 20) -> sa.Engine:
    """Nothing is opened until it is used. From a coroutine, use it through `asyncio.to_thread`."""
    pool = {"pool_size": connections, "max_overflow": 0, "pool_timeout": _PATIENCE, "hide_parameters": True}
    if url.get_backend_name() == "postgresql":
        limits = {"connect_timeout": _PATIENCE, "tcp_user_timeout": 10_000, "keepalives_idle": 10}
        return sa.create_engine(url, pool_pre_ping=True, connect_args=limits | dict(url.query), **pool)
    engine = sa.create_engine(url, connect_args={"timeout": _PATIENCE}, **pool)
    sa.event.listen(engine, "connect", _set_up_sqlite)
    return engine


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = "IMMEDIATE"
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def exclusively(engine: sa.Engine, name: str) -> Iterator[sa.Connection]:
    """A transaction that overlaps no other of that name on any machine, for reading and then writing."""
    with engine.begin() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(crc32(name.encode()))))
        yield connection


def patiently(call: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
    """Repeats a call until the database is back. Its first try may have been stored all the same."""
    pause = 0.25
    while True:
        try:
            return call(*arguments, **keywords)
        except UNAVAILABLE as error:
            _log.warning("Waiting for the database", extra={"cause": cause_of(error)})
            time.sleep(pause := min(pause * 2, _PATIENCE))


def cause_of(error: Exception) -> str:
    """In the driver's words, without the statement and its values."""
    return str(getattr(error, "orig", None) or error).partition("\n")[0] or type(error).__name__


def upsert(engine: sa.Engine | sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An insert that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return sqlite.insert(table) if engine.dialect.name == "sqlite" else postgresql.insert(table)


def prepare(engine: sa.Engine) -> None:
    """Creates or migrates the tables that have been declared. Several machines may do so at once."""
    if engine.name == "sqlite" and not (file := Path(str(engine.url.database))).exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
    with exclusively(engine, "schema") as connection:
        _schema.create(connection, checkfirst=True)
        found = connection.scalar(sa.select(_schema.c.version)) or VERSION
        if found > VERSION:
            raise Fault(f"The database has format {found}, and this release reads {VERSION}. Upgrade it.")
        for migrate in _MIGRATIONS[found - 1 :]:
            migrate(connection)
        metadata.create_all(connection)
        connection.execute(_schema.delete())
        connection.execute(_schema.insert().values(version=VERSION))
