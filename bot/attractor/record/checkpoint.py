"""The spec's checkpoint.json: a view of the journal as of the run's last ending. No resume reads it."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime

from pydantic import JsonValue

from attractor.record.artifacts import write_whole
from attractor.record.entries import Ended, Step
from attractor.record.journal import VERSION, Journal
from attractor.record.paths import node_of, scope_of

FILE_NAME = "checkpoint.json"

_RETRIES = "internal.retry_count."


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def write_checkpoint(journal: Journal, ended: Ended, context: Mapping[str, JsonValue]) -> None:
    checkpoint = checkpoint_of(journal, ended.state, journal.secrets.scrub(context))
    checkpoint["logs"] = [ended.reason] if ended.reason else []
    write_whole(journal.directory / FILE_NAME, json.dumps(checkpoint, separators=(",", ":")))


def checkpoint_of(journal: Journal | None, state: str, context: Mapping[str, JsonValue]) -> dict[str, object]:
    """`journal` is None for a run that has not begun."""
    steps = (path for path, visit in journal.visits.items() if isinstance(visit, Step)) if journal else ()
    return {
        "version": VERSION,
        "timestamp": now(),
        "state": state,
        "current_node": context.get("current_node"),
        "completed_nodes": [node_of(path) for path in steps if not scope_of(path)],
        "node_retries": {
            key.removeprefix(_RETRIES): n for key, n in context.items() if key.startswith(_RETRIES)
        },
        "context": context,
        "logs": [],
    }
