"""The spec's checkpoint.json: a view of the journal as of the run's last ending. Nothing reads it back."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime

from pydantic import JsonValue

from attractor.record.artifacts import write_whole
from attractor.record.entries import Ended, Step
from attractor.record.journal import VERSION, Journal
from attractor.record.paths import node_of, scope_of

_RETRIES = "internal.retry_count."


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def write_checkpoint(journal: Journal, ended: Ended, context: Mapping[str, JsonValue]) -> None:
    steps = (path for path, visit in journal.visits.items() if isinstance(visit, Step))
    checkpoint = {
        "version": VERSION,
        "timestamp": now(),
        "state": ended.state,
        "current_node": context.get("current_node"),
        "completed_nodes": [node_of(path) for path in steps if not scope_of(path)],
        "node_retries": {
            key.removeprefix(_RETRIES): n for key, n in context.items() if key.startswith(_RETRIES)
        },
        "context": journal.secrets.scrub(context),
        "logs": [ended.reason] if ended.reason else [],
    }
    write_whole(journal.directory / "checkpoint.json", json.dumps(checkpoint, separators=(",", ":")))
