"""The archive's tables. Times are seconds since the epoch."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from attractor.server.database import metadata

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("repository", Text, nullable=False),
    Column("number", Integer, nullable=False, default=0),
    Column("pipeline", Text, nullable=False),
    Column("title", Text, nullable=False, default=""),
    Column("state", Text, nullable=False),
    Column("note", Text, nullable=False, default=""),
    Column("began", Double, nullable=False),
    Column("updated", Double, nullable=False),
    Column("seconds", Double, nullable=False, default=0),
    Column("usd", Double, nullable=False, default=0),
    Column("tokens", BigInteger, nullable=False, default=0),
    Column("unpriced", BigInteger, nullable=False, default=0),
    Column("active", JSON, nullable=False, default=list),
    Column("cancel", Double, nullable=False, default=0),
    Column("revision", Integer, nullable=False, default=0),
    Column("key", Text, nullable=False, default=""),
    Column("job", Text, nullable=False, default=""),
    Column("directory", Text, nullable=False, default=""),
    # The one mirror that may write the run, and the last of its batches that was stored.
    Column("writer", Text, nullable=False, default=""),
    Column("batch", Integer, nullable=False, default=0),
    Index("runs_by_time", "began", "id"),
    Index("runs_by_repository", "repository"),
    Index("runs_by_job", "job"),
)

chunks = Table(
    "run_chunks",
    metadata,
    Column("run", Text, primary_key=True),
    Column("path", Text, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("cut", Boolean, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

events = Table(
    "run_events",
    metadata,
    Column("run", Text, primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),
    Column("data", JSON, nullable=False),
)

answers = Table(
    "run_answers",
    metadata,
    Column("run", Text, primary_key=True),
    Column("gate", Text, primary_key=True),
    Column("errand", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("at", Double, nullable=False),
)

# These rows outlive their run's.
spending = Table(
    "run_spending",
    metadata,
    Column("run", Text, primary_key=True),
    Column("stretch", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("repository", Text, nullable=False),
    Column("usd", Double, nullable=False),
    Column("tokens", BigInteger, nullable=False),
    Column("unpriced", BigInteger, nullable=False),
    Index("run_spending_by_day", "day"),
)
