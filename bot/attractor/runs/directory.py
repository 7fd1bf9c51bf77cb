"""A run's directory: where it goes, and the files that are views of its journal."""

import json
import os
from collections.abc import Mapping
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from attractor import __version__
from attractor.graph.model import Graph
from attractor.record.artifacts import write_whole
from attractor.record.entries import Pointer, Step
from attractor.record.journal import VERSION, Journal
from attractor.record.paths import node_of, scope_of
from attractor.record.result import Result

_RETRIES = "internal.retry_count."


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def runs_directory(environment: Mapping[str, str]) -> Path:
    home = Path(environment.get("HOME") or Path.home())
    return Path(environment.get("XDG_STATE_HOME") or home / ".local/state") / "attractor/runs"


def new_run_directory(parent: Path) -> Path:
    return parent / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(3).hex()}"


def point_at(target: Path, run: Path) -> Pointer:
    return Pointer(relative=os.path.relpath(target.resolve(), run.resolve()), digest=_digest(target))


def follow(pointer: Pointer | None, run: Path) -> Path | None:
    """None if the directory is gone, or if the run has been moved away from it."""
    if pointer is None:
        return None
    places = (run.resolve() / pointer.relative, Path.cwd())
    return next(
        (path.resolve() for path in places if path.is_dir() and _digest(path) == pointer.digest), None
    )


def write_manifest(journal: Journal, graph: Graph) -> None:
    manifest = {
        "version": VERSION,
        "name": journal.begun.pipeline,
        "goal": journal.secrets.redact(graph.attributes.get("goal", "")),
        "start_time": journal.begun.time,
        "nodes": len(graph.nodes),
        "edges": len(graph.edges),
        "engine": f"attractor-bot {__version__}",
    }
    write_whole(journal.directory / "manifest.json", json.dumps(manifest))


def write_checkpoint(journal: Journal, result: Result) -> None:
    """The spec's checkpoint.json, as of the run's last ending. Nothing reads it back."""
    steps = (path for path, visit in journal.visits.items() if isinstance(visit, Step))
    context = result.context
    checkpoint = {
        "version": VERSION,
        "timestamp": now(),
        "state": result.state,
        "current_node": context.get("current_node"),
        "completed_nodes": [node_of(path) for path in steps if not scope_of(path)],
        "node_retries": {
            key.removeprefix(_RETRIES): n for key, n in context.items() if key.startswith(_RETRIES)
        },
        "context": journal.secrets.scrub(context),
        "logs": [result.reason] if result.reason else [],
    }
    write_whole(journal.directory / "checkpoint.json", json.dumps(checkpoint, separators=(",", ":")))


def _digest(path: Path) -> str:
    return sha256(os.fsencode(path.resolve())).hexdigest()[:16]
