"""Says whether a change to a repository's own prompts or playbook makes its scores worse."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from attractor.evaluation.cases import Kind, read_cases
from attractor.evaluation.entry import Entry
from attractor.evaluation.leaks import Surroundings
from attractor.evaluation.past import Source
from attractor.evaluation.purse import Purse
from attractor.evaluation.records import Records
from attractor.evaluation.reports import in_a_sentence
from attractor.evaluation.running import Terms, evaluate, usual_jobs
from attractor.evaluation.scores import Comparison, is_complete
from attractor.record.entries import Choices
from attractor.record.usage import Usage
from attractor.runs.trusted import Trusted
from attractor.workspace.repository import Repository


@dataclass(frozen=True)
class Verdict:
    comparison: Comparison
    complete: bool
    """False after an outage, or at the cap."""
    usage: Usage

    @property
    def worse(self) -> bool:
        return self.comparison.worse

    @property
    def cases(self) -> int:
        """How many were scored on both sides."""
        return len(self.comparison.cases)

    @property
    def summary(self) -> str:
        return in_a_sentence(self.comparison)


async def try_files(
    cases: Path,
    repository: Repository,
    trusted: Trusted,
    files: Mapping[str, str],
    environment: Mapping[str, str],
    out: Path,
    kind: Kind = "review",
    max_usd: float = 2.0,
    repeats: int = 1,
    choices: Choices | None = None,
) -> Verdict:
    """`files` replace those below `.github/attractor/`. The same `out` resumes."""
    source, chosen = (
        Source(repository, trusted, environment),
        [one for one in read_cases(cases) if one.kind == kind],
    )
    purse, jobs = Purse(max_usd, Records(out).spent), usual_jobs(source)
    terms = Terms(purse, await Surroundings.of(source, [cases, out]), repeats, jobs)
    sides = {"before": source, "after": source.with_files(files)}
    # A few cases at a time on both sides, so that the cap leaves pairs to compare.
    for first in range(0, len(chosen), jobs):
        for name, side in sides.items():
            entry = await Entry.of(side, [kind], choices=choices)
            await evaluate(entry, chosen[first : first + jobs], out / name, terms)
    before, after = (Records(out / name).attempts() if chosen else [] for name in sides)
    return Verdict(Comparison.of(before, after, kind), is_complete([*before, *after]), purse.usage)
