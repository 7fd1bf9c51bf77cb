"""Tells a model what has happened in the run so far, in as much detail as its fidelity allows. Pure."""

from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import NamedTuple

from pydantic import JsonValue

from attractor.engine.memory import BRANCH_RESULTS, Context, Memory, Past, lookup
from attractor.record.templates import Templates


class _Room(NamedTuple):
    """In characters, at about four to a token."""

    total: int
    latest: int
    """For what the latest model's step and those after it produced."""
    earlier: int
    values: int


_ROOM = {
    "truncate": _Room(0, 0, 0, 0),
    "compact": _Room(12_000, 8_000, 200, 2_000),
    "summary:low": _Room(2_400, 600, 0, 0),
    "summary:medium": _Room(4_800, 2_400, 600, 1_200),
    "summary:high": _Room(10_000, 6_000, 2_000, 2_000),
    "full": _Room(24_000, 12_000, 4_000, 2_000),
}
_OURS = (
    "graph.",
    "internal.",
    "parallel.",
    "tool.",
    "human.gate.",
    "last_",
    "manager.cycle_",
    "manager.cycles_",
    "manager.last",
    "stack.",
)
_ALSO_OURS = ("outcome", "preferred_label", "current_node", "goal", "iteration")
_templates = Templates(__file__)


def preamble(memory: Memory, fidelity: str, thread_ends_at: str = "", untold: Collection[str] = ()) -> str:
    """A conversation that goes on is told only of what has happened since. `untold` are context keys."""
    room = _ROOM[fidelity]
    news = list(takewhile(lambda past: past.path != thread_ends_at, reversed(memory.history)))
    work = [past for past in news if past.node.type not in ("start", "conditional")]
    steps, left, ample = [], room.total, room.latest
    for past in work:
        line = _step(past, max(ample, room.earlier))
        ample = 0 if past.node.type == "codergen" else ample - len(line)
        if (left := left - len(line)) < 0:
            break
        steps.append(line)
    # A second look judges the findings, and what reviewers said besides would only sway it.
    unconsumed = takewhile(lambda past: past.node.type not in ("codergen", "review.merge"), work)
    fork = next((past for past in unconsumed if past.node.type == "parallel"), None)
    return _templates.render(
        "preamble",
        goal="" if thread_ends_at else memory.value_of("goal"),
        steps=steps[::-1],
        values=list(_values(memory, room.values, untold)),
        branches=list(_branches(fork.outcome.context_updates.get(BRANCH_RESULTS))) if fork else [],
    )


def _step(past: Past, room: int) -> str:
    outcome = past.outcome
    line = f"{past.node.id}: {outcome.status}" + (
        f" ({outcome.preferred_label})" if outcome.preferred_label else ""
    )
    return f"{line}\n{_clipped(_produced(outcome.notes, outcome.context_updates), room)}".strip()


def _produced(notes: str, updates: Context) -> str:
    """A response ends with its notes, and a failed command's notes quote its output. Each is given once."""
    texts = (notes, lookup(updates, "last_response"), lookup(updates, "tool.output"))
    parts = list(dict.fromkeys(text.strip() for text in texts if text))
    return "\n".join(
        part for part in parts if not any(other != part and other.endswith(part) for other in parts)
    )


def _branches(results: JsonValue) -> Iterator[str]:
    for result in results if isinstance(results, list) else ():
        if isinstance(result, dict) and isinstance(updates := result["context_updates"], dict):
            values = "".join(f"\n{key} = {lookup(updates, key)}" for key in updates if _is_theirs(key))
            produced = _produced(str(result["notes"]), updates)
            yield f"{result['node_id']}: {result['status']}\n{produced}{values}".strip()


def _values(memory: Memory, room: int, untold: Collection[str]) -> Iterator[str]:
    for key in reversed(memory.context):
        if _is_theirs(key) and key not in untold and (value := lookup(memory.context, key)):
            line = f"{key} = {_clipped(value, 400)}"
            if (room := room - len(line)) < 0:
                return
            yield line


def _is_theirs(key: str) -> bool:
    return not key.startswith(_OURS) and key not in _ALSO_OURS


def _clipped(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    return f"{text[: room // 2]} […] {text[-(room // 2) :]}" if room else ""
