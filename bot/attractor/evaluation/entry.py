"""What is being scored: a pipeline for each kind of case, with its model and params."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from attractor.evaluation.cases import KINDS, Case, Kind
from attractor.evaluation.past import Source
from attractor.evaluation.records import Entrant
from attractor.llm.model import Endpoint
from attractor.llm.prices import priced
from attractor.record.entries import Choices
from attractor.record.faults import Fault
from attractor.record.usage import Usage
from attractor.runs.children import known_children
from attractor.runs.locate import from_shelf, locate
from attractor.runs.models import Models
from attractor.runs.pipelines import Pipeline
from attractor.runs.sources import Shelf
from attractor.workers.programs.choice import asks_a_model

ISSUE_PIPELINE = "bug-fix"
# The mean of the real reviews and issues in docs/measurements.md. Nothing is taken to be cached.
_USUAL_ATTEMPT = Usage(input=36_000, output=4_000)


@dataclass(frozen=True)
class Entry:
    source: Source
    pipelines: Mapping[Kind, Pipeline]
    choices: Choices = field(default_factory=Choices)
    params: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    async def of(
        cls,
        source: Source,
        kinds: Sequence[Kind] = KINDS,
        named: str | None = None,
        choices: Choices | None = None,
        params: Mapping[str, str] | None = None,
    ) -> "Entry":
        """A pipeline that is `named` takes the kind of case that it is for."""
        shelf = Shelf(source.trusted.files)
        if named is None:
            usual = {"issue": ISSUE_PIPELINE, "review": source.trusted.settings.pipelines.pull_request}
            pipelines = {kind: from_shelf(usual[kind], shelf) for kind in kinds}
        else:
            is_file = named.startswith("git+") or Path(named).is_file()
            root = source.repository.root
            pipeline = await locate(named, root, source.environment) if is_file else from_shelf(named, shelf)
            reviews = any(one.graph.of_type("review.diff") for one in family(pipeline))
            pipelines = {"review" if reviews else "issue": pipeline}
        return cls(source, pipelines, choices or Choices(), params or {})

    def select(self, cases: Sequence[Case], most: int | None = None) -> list[Case]:
        """Those that it can take, and at `most` so many of a kind."""
        by_kind = ([case for case in cases if case.kind == kind][:most] for kind in self.pipelines)
        if chosen := [case for some in by_kind for case in some]:
            return chosen
        kinds = " or ".join(self.pipelines)
        raise Fault(f"None of the cases is of the kind {kinds}. Name another pipeline, or other cases.")

    def entrant(self, kind: Kind) -> Entrant:
        pipeline, trusted = self.pipelines[kind], self.source.trusted
        models = tuple(sorted(map(str, self._endpoints(kind))))
        parts = [
            [sorted(one.files.values()) for one in family(pipeline)],
            # Cases may be kept beside the pipelines, and more may be added.
            {path: text for path, text in trusted.files.items() if not path.endswith(".json")},
            trusted.settings.model_dump(mode="json", exclude_defaults=True),
            self.choices.model_dump(exclude_defaults=True, exclude={"model"}),
            dict(self.params),
        ]
        fingerprint = sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
        return Entrant(pipeline=pipeline.name, models=models, fingerprint=fingerprint)

    def estimate(self, kind: Kind) -> Usage:
        """For one attempt, at the price of the dearest of its models."""
        costs = (priced(endpoint, _USUAL_ATTEMPT) for endpoint in self._endpoints(kind))
        return max(costs, key=lambda usage: usage.usd, default=Usage())

    def _endpoints(self, kind: Kind) -> list[Endpoint]:
        models = Models(self.source.trusted.settings, self.choices, self.source.environment)
        nodes = (node for one in family(self.pipelines[kind]) for node in one.reachable if asks_a_model(node))
        found = (models.endpoint(node) for node in nodes if not models.is_left_out(node))
        return list({str(endpoint): endpoint for endpoint in found}.values())


def family(pipeline: Pipeline) -> list[Pipeline]:
    return [pipeline, *known_children(pipeline)[0]]
