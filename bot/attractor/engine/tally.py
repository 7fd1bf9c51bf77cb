"""Keeps count of how a walk's nodes have fared, and so of what the walk comes to."""

import re
from collections import Counter

from pydantic import JsonValue

from attractor.engine.memory import merge
from attractor.graph import values
from attractor.graph.model import Graph, Node
from attractor.record.outcome import SUCCESS, Outcome, Status, Trail

_VARYING = re.compile(
    r"(?:/private)?/(?:var/)?(?:tmp|folders)/\S+"
    r"|\b\d+(?:\.\d+)? ?(?:[mµn]?s|secs?|seconds?|min)\b"
    r"|(?<!\d)\d+:\d\d:\d\d(?:\.\d+)?"
    r"|\b0x[0-9a-f]+"
)


class Tally:
    def __init__(self, graph: Graph) -> None:
        self.previous = SUCCESS
        self.updates: dict[str, JsonValue] = {}
        self._graph = graph
        self._last_work = ("", SUCCESS)
        self._latest: dict[str, Status] = {}
        self._notes: dict[str, str] = {}
        self._walked_past: dict[str, None] = {}
        self._failures: Counter[tuple[str, str]] = Counter()
        self._most_failures = graph.attributes.read("max_repeated_failures", values.count, 0)

    def add(self, node: Node, outcome: Outcome) -> str | None:
        """Gives the reason, if the walk must end here."""
        # These do no work, unless they fail on their own account, as past max_visits.
        passed_on = node.type in ("start", "conditional") and outcome.status in (
            self.previous.status,
            Status.SUCCESS,
        )
        self.previous = outcome
        merge(self.updates, outcome.context_updates)
        if outcome.status is Status.SKIPPED:
            return None
        self._notes[node.id] = outcome.notes
        inner = outcome.trail.latest if outcome.trail else {}
        for name, status in {**inner, node.id: outcome.status}.items():
            self._latest[name] = status
            if status.passed:
                self._walked_past.pop(name, None)
        if outcome.trail:
            self._walked_past.update(dict.fromkeys(outcome.trail.walked_past))
        if passed_on:
            return None
        self._last_work = (node.id, outcome)
        if outcome.status is Status.FAIL and self._most_failures:
            said = f"{outcome.notes} {outcome.context_updates.get('tool.output', '')}"
            self._failures[same := (node.id, _VARYING.sub("", said))] += 1
            if self._failures[same] >= self._most_failures:
                return (
                    f'"{node.id}" failed in the same way {self._most_failures} times. {outcome.notes}'.strip()
                )
        return None

    def walk_past(self) -> None:
        """The last failure is left behind, and nothing has dealt with it."""
        self._walked_past[self._last_work[0]] = None

    @property
    def last_failure(self) -> str:
        name, outcome = self._last_work
        return f'"{name}" failed. {outcome.notes}'.strip()

    def notes_of(self, node: Node) -> str:
        return self._notes.get(node.id, "")

    def unmet_gate(self) -> Node | None:
        for name, status in self._latest.items():
            node = self._graph.nodes.get(name)
            if node and not status.passed and node.is_goal_gate:
                return node
        return None

    def conclusion(self) -> Outcome:
        last = self._last_work[1]
        if last.status in (Status.FAIL, Status.RETRY):
            return self.ending(Status.FAIL, self.last_failure)
        if self._walked_past:
            failed = ", ".join(f'"{name}"' for name in self._walked_past)
            return self.ending(Status.PARTIAL_SUCCESS, f"The run went on after {failed} failed.")
        return self.ending(last.status, last.notes)

    def ending(self, status: Status, notes: str) -> Outcome:
        return Outcome(
            status=status,
            notes=notes,
            preferred_label=self._last_work[1].preferred_label,
            context_updates=self.updates,
            trail=Trail(latest=self._latest, walked_past=tuple(self._walked_past)),
        )
