"""Adds up what a set of runs shows. It holds one run at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from attractor.evaluation.losses import talks
from attractor.evaluation.losses.sightings import Cost, Failure, Loss
from attractor.evaluation.losses.steps import Steps
from attractor.evaluation.recorded import Recorded, readable

_MOST_PLACES = 10


class Place(NamedTuple):
    run: str
    step: str


@dataclass
class Tally:
    """Of sightings that are alike."""

    times: int = 0
    runs: int = 0
    cost: Cost = field(default_factory=Cost)
    recoveries: Counter[str] = field(default_factory=Counter)
    _places: dict[Place, Cost] = field(default_factory=dict)
    _last_run: str = ""

    def add(self, place: Place, cost: Cost) -> None:
        if place.run != self._last_run:
            self.runs, self._last_run = self.runs + 1, place.run
            if len(self._places) > 2 * _MOST_PLACES:
                self._places = {one: self._places[one] for one in self.places}
        self.times += 1
        self.cost += cost
        self._places[place] = self._places.get(place, Cost()) + cost

    @property
    def places(self) -> list[Place]:
        """The costliest."""
        return nlargest(_MOST_PLACES, self._places, key=lambda place: self._places[place].share_of(self.cost))


@dataclass
class Survey:
    endings: Counter[str] = field(default_factory=Counter)
    total: Cost = field(default_factory=Cost)
    unpriced: int = 0
    untold: int = 0
    """Runs that lack some of their transcripts."""
    unread: list[str] = field(default_factory=list)
    _losses: dict[tuple[str, str], Tally] = field(default_factory=dict)
    _failures: dict[tuple[str, str], Tally] = field(default_factory=dict)

    @classmethod
    def of(cls, directories: Iterable[Path]) -> "Survey":
        survey = cls()
        for run in readable(directories, survey.unread):
            survey._add(run)
        return survey

    @property
    def losses(self) -> list[tuple[tuple[str, str], Tally]]:
        """By kind and subject, the worst first."""
        return sorted(
            self._losses.items(),
            key=lambda item: (-item[1].cost.share_of(self.total), -item[1].times, item[0]),
        )

    @property
    def failures(self) -> list[tuple[tuple[str, str], Tally]]:
        """By subject and text, the commonest first, and then those that were not recovered."""
        return sorted(
            self._failures.items(), key=lambda item: (-item[1].times, -item[1].recoveries[""], item[0])
        )

    def _add(self, run: Recorded) -> None:
        self.endings[run.ended.state if run.ended else "not ended"] += 1
        steps = Steps(run)
        self.total += Cost(run.usage.usd, run.usage.tokens, steps.seconds)
        self.unpriced += run.usage.unpriced
        self.untold += not all(map(run.last_talk, run.paid))
        for sighting in chain(steps.sightings(), _of_talks(run)):
            place = Place(str(run.directory), sighting.step)
            if isinstance(sighting, Loss):
                self._losses.setdefault((sighting.kind, sighting.subject), Tally()).add(place, sighting.cost)
            else:
                tally = self._failures.setdefault((sighting.subject, sighting.text), Tally())
                tally.add(place, Cost())
                tally.recoveries[sighting.recovery] += 1


def _of_talks(run: Recorded) -> Iterator[Loss | Failure]:
    for step in run.paid:
        for tries in run.talks(step).values():
            for talk in tries:
                yield from talks.sightings(talk, step in run.steps and run.steps[step].outcome.status.passed)
