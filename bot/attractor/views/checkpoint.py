"""The spec's checkpoint of a run that may still be at work."""

import json
from datetime import UTC, datetime

from pydantic import JsonValue

from attractor.engine.memory import Memory, Past
from attractor.record.checkpoint import FILE_NAME, checkpoint_of
from attractor.record.entries import Step
from attractor.record.journal import Journal
from attractor.record.paths import node_of
from attractor.runs.pipelines import Pipeline


def present_checkpoint(journal: Journal | None, state: str, when: float) -> dict[str, object]:
    """`journal` is None for a run that has not begun."""
    if journal and journal.ended and (file := journal.directory / FILE_NAME).exists():
        checkpoint: dict[str, object] = json.loads(file.read_bytes())
        return checkpoint | {"state": state}
    timestamp = datetime.fromtimestamp(when, UTC).isoformat(timespec="seconds")
    return checkpoint_of(journal, state, _context(journal) if journal else {}) | {"timestamp": timestamp}


def _context(journal: Journal) -> dict[str, JsonValue]:
    graph = Pipeline.pinned(journal.directory).graph
    memory = Memory.beginning(graph, journal.params, journal.choices.foreign)
    for path, visit in journal.visits.items():
        if isinstance(visit, Step) and "/" not in path:
            node = graph.nodes[node_of(path)]
            memory.remember(graph, None, Past(path, node, visit.outcome))
            memory.context["current_node"] = node.id
    return memory.context
