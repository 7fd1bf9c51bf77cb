"""A review for a person at a terminal, or for a program."""

from collections.abc import Iterator
from dataclasses import asdict
from textwrap import TextWrapper

from rich.text import Text

from attractor.checks.prose import is_visible
from attractor.record.result import Result
from attractor.record.secrets import Secrets
from attractor.views import figures

_COLOURS = {"high": "bold red", "medium": "bold yellow", "low": "bold cyan"}


def review_for_terminal(result: Result, secrets: Secrets, width: int) -> Iterator[Text]:
    """Prose is wrapped to the width. Code is not, so that it can be copied."""

    def safe(text: str) -> str:
        """Without control characters, which a terminal would obey."""
        return secrets.redact("".join(filter(is_visible, text)))

    def code(sign: str, text: str, style: str) -> Text:
        return Text("\n".join(f"  {sign} {line}" for line in safe(text).split("\n")), style)

    def prose(text: str, style: str = "") -> Text:
        wrapper = TextWrapper(width, "  ", "  ", break_long_words=False, break_on_hyphens=False)
        return Text("\n".join(map(wrapper.fill, safe(text).split("\n"))), style)

    for finding in result.findings:
        severity = (finding.severity, _COLOURS[finding.severity])
        yield Text.assemble("\n", severity, " ", (safe(finding.title), "bold"))
        yield Text(f"  {safe(finding.path)}:{finding.line}", "dim")
        if finding.suggestion is None:
            yield code("|", finding.quote, "")
        else:
            yield from (code("-", finding.quote, "red"), code("+", finding.suggestion, "green"))
        yield prose(finding.body)
    for finding in result.dropped:
        yield Text(safe(f"\nDropped on a second look: {finding.title}"), "dim")
        yield prose(finding.dropped, "dim")
    spent = f" {figures.cost(result.usage)}, {figures.duration(result.seconds)}."
    yield Text.assemble("\n", (f"{figures.headline(result)}.", "bold"), spent)
    for stage in result.unfinished:
        yield Text(safe(f"{stage.node}: {figures.state(stage)}. {stage.notes}"), "yellow")
    if coverage := result.coverage:
        if coverage.unread:
            yield Text(safe(f"Not read in full: {', '.join(coverage.unread)}"), "yellow")
        if coverage.skipped:
            listed = ", ".join(f"{path} ({why})" for path, why in coverage.skipped.items())
            yield Text(safe(f"Skipped: {listed}"), "dim")


def review_as_data(result: Result) -> dict[str, object]:
    coverage = result.coverage
    return {
        "state": result.state,
        "complete": result.complete,
        "reason": result.reason,
        "findings": [
            finding.model_dump(exclude={"kind", "dropped", "merged_into"}) for finding in result.findings
        ],
        "dropped": [finding.model_dump(exclude={"kind", "merged_into"}) for finding in result.dropped],
        "coverage": coverage and coverage.model_dump(exclude={"kind", "id"}),
        "stages": [
            asdict(stage) | {"node": stage.node, "usage": stage.usage.model_dump()} for stage in result.stages
        ],
        "usage": result.usage.model_dump(),
        "seconds": result.seconds,
        "run_directory": str(result.directory),
    }
