"""A review for a person at a terminal, or for a program."""

from collections.abc import Iterator
from dataclasses import asdict
from textwrap import TextWrapper

from attractor.record.result import Result
from attractor.views import figures
from attractor.views.evidence import evidence_line
from attractor.views.lines import Line, Span

_INTERNAL = {"kind", "merged_into", "part"}
_COLOURS = {"high": "bold red", "medium": "bold yellow", "low": "bold cyan"}


def review_for_terminal(result: Result, width: int) -> Iterator[Line]:
    """Prose is wrapped to the width. Code is not, so that it can be copied."""

    def code(sign: str, text: str, style: str) -> Line:
        return [Span("\n".join(f"  {sign} {line}" for line in text.split("\n")), style)]

    def prose(text: str, style: str = "") -> Line:
        wrapper = TextWrapper(width, "  ", "  ", break_long_words=False, break_on_hyphens=False)
        return [Span("\n".join(map(wrapper.fill, text.split("\n"))), style)]

    for finding in result.findings:
        yield ["\n", Span(finding.severity, _COLOURS[finding.severity]), " ", Span(finding.title, "bold")]
        yield [Span(f"  {finding.path}:{finding.line}", "dim")]
        if finding.suggestion is None:
            yield code("|", finding.quote, "")
        else:
            yield from (code("-", finding.quote, "red"), code("+", finding.suggestion, "green"))
        yield prose(finding.body)
        for remark in filter(None, (figures.agreement(result, finding), evidence_line(finding))):
            yield prose(remark, "dim")
    for finding in result.dropped:
        yield [Span(f"\nDropped on a second look: {finding.title}", "dim")]
        yield prose(finding.dropped, "dim")
    spent = f" {figures.cost(result.usage)}, {figures.duration(result.seconds)}."
    yield ["\n", Span(f"{figures.headline(result)}.", "bold"), spent]
    for stage in result.unfinished:
        yield [Span(f"{stage.node}: {figures.state(stage)}. {stage.notes}", "yellow")]
    if coverage := result.coverage:
        if coverage.unread:
            yield [Span(f"Not read in full: {', '.join(coverage.unread)}", "yellow")]
        if coverage.skipped:
            listed = ", ".join(f"{path} ({why})" for path, why in coverage.skipped.items())
            yield [Span(f"Skipped: {listed}", "dim")]


def review_as_data(result: Result) -> dict[str, object]:
    coverage = result.coverage
    return {
        "state": result.state,
        "complete": result.complete,
        "reason": result.reason,
        "findings": [finding.model_dump(exclude={*_INTERNAL, "dropped"}) for finding in result.findings],
        "dropped": [finding.model_dump(exclude=_INTERNAL) for finding in result.dropped],
        "coverage": coverage and coverage.model_dump(include={"shown", "skipped", "unread", "since"}),
        "stages": [
            asdict(stage) | {"node": stage.node, "usage": stage.usage.model_dump()} for stage in result.stages
        ],
        "usage": result.usage.model_dump(),
        "seconds": result.seconds,
        "run_directory": str(result.directory),
    }
