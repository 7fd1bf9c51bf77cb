"""The verdicts of contract probes, for a terminal."""

from collections.abc import Iterator, Sequence

from attractor.checks.probes.judging import Verdict
from attractor.views.lines import Line, Span


def probes_for_terminal(verdicts: Sequence[Verdict]) -> Iterator[Line]:
    for verdict in verdicts:
        yield [Span("FAIL ", "bold red") if verdict.failures else Span("pass ", "green"), verdict.title]
        yield from ([f"     {line}"] for line in verdict.complaints())
    good = sum(not verdict.failures for verdict in verdicts)
    yield [f"{good} of {len(verdicts)} probes passed." if verdicts else "The suite has no probes."]
