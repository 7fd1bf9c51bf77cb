"""Keeps a replay in the order of the recorded run, since which branch is first can decide what follows."""

import asyncio
from collections import defaultdict
from time import monotonic

from attractor.evaluation.recorded import Recorded
from attractor.record.entries import Interrupted, Resumed, Spent, Step
from attractor.record.events import Event, StepStarted
from attractor.record.usage import Usage

_TICK = 0.01
_QUIET_TICKS = 3


class Pace:
    """A position is the number of an entry in the recorded journal. A sitting ends at each resume."""

    def __init__(self, recorded: Recorded) -> None:
        entries = self._entries = recorded.entries
        self.position = 0
        """All that came before this has happened again, or has been passed over."""
        self._due = {at for at, entry in enumerate(entries) if isinstance(entry, Step | Spent)}
        self._steps = {entry.path: at for at, entry in enumerate(entries) if isinstance(entry, Step)}
        self._resumes = [at for at, entry in enumerate(entries) if isinstance(entry, Resumed)]
        self._charges: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
        for at, entry in enumerate(entries):
            if isinstance(entry, Spent):
                self._charges[entry.path, entry.usage.tokens].append(at)
        self._at_work: set[str] = set()
        self._waiting: list[tuple[float, str]] = []
        # A changed pipeline can leave a step behind a lock that a waiting one holds.
        self._patience = 30 + 2 * max((step.seconds for step in recorded.steps.values()), default=0)

    def hear(self, event: Event) -> None:
        if isinstance(event, StepStarted):
            self._at_work.add(event.path)
        elif isinstance(event, Step | Interrupted):
            self._at_work.discard(event.path)
            if isinstance(event, Step):
                self._due.discard(self._steps.get(event.path, -1))
                self._advance(self.position)

    def is_at_work(self, step: str) -> bool:
        return step in self._at_work

    def is_settled(self, step: str) -> bool:
        """Whether the step had its outcome by the end of the present sitting."""
        return self._steps.get(step, len(self._entries)) < self._end

    async def turn_of(self, step: str, usage: Usage) -> None:
        """Waits until the reply that cost this much is next."""
        if charges := self._charges[step, usage.tokens]:
            at = charges[0]
            await self._wait(at, step, in_turn=True)
            charges.remove(at)
            self._advance(at + 1)

    async def end_of_sitting(self, step: str) -> None:
        """Waits until no other step can get any further in it."""
        await self._wait(self._end - 0.5, step, in_turn=False)

    def next_sitting(self) -> list[Resumed]:
        """Moves on to it, and gives the resumes up to its own. Empty if there is none."""
        if (at := self._end) == len(self._entries):
            return []
        self._advance(at + 1)
        return [entry for entry in self._entries[: at + 1] if isinstance(entry, Resumed)]

    @property
    def _end(self) -> int:
        return next((at for at in self._resumes if at >= self.position), len(self._entries))

    def _advance(self, position: int) -> None:
        self.position = max(self.position, position)
        end = self._end
        while self.position < end and self.position not in self._due:
            self.position += 1

    async def _wait(self, at: float, step: str, in_turn: bool) -> None:
        """What can no longer happen, because every step at work is waiting, is not waited for."""
        ticket, quiet, began = (at, step), 0, monotonic()
        self._waiting.append(ticket)
        try:
            while not (in_turn and self.position >= at) and quiet <= _QUIET_TICKS:
                await asyncio.sleep(_TICK)
                stuck = self._all_wait() or monotonic() - began > self._patience
                quiet = quiet + 1 if stuck and ticket == min(self._waiting) else 0
        finally:
            self._waiting.remove(ticket)

    def _all_wait(self) -> bool:
        others = self._at_work - {step for _, step in self._waiting}
        return all(any(inner.startswith(f"{path}/") for inner in self._at_work) for path in others)
