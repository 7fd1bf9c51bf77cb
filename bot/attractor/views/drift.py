"""A drift review as an issue, a job's summary, terminal text or data."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import TypeVar
from urllib.parse import quote

from attractor.checks.drift.ledger import Ledger
from attractor.checks.drift.progress import Progress
from attractor.record.proposals import SEVERITIES, Citation, Finding
from attractor.record.result import Result
from attractor.record.secrets import Secrets
from attractor.views import figures
from attractor.views.account import templates
from attractor.views.lines import Line, Span

TITLE = "Documentation drift"
_SUMMARY_BYTES = 900_000
_FRAME_BYTES = 1_000
_LONGEST_NOTE = 500
_NAMED_IN_A_TERMINAL = 20
_COLOURS = {"high": "bold red", "medium": "bold yellow", "low": "bold cyan"}
_T = TypeVar("_T")


def _headline(ledger: Ledger) -> str:
    """A review that did not finish never reads as clean."""
    severities = [finding.severity for finding in ledger.open]
    split = ", ".join(f"{severities.count(one)} {one}" for one in SEVERITIES if one in severities)
    found = f"{figures.counted(len(severities), 'drift finding')} ({split})" if severities else ""
    if not ledger.complete:
        return f"Incomplete drift review: {found}" if found else "Incomplete drift review"
    return found or ("No drift found" if ledger.documents else "No documents to review")


def verdict(ledger: Ledger, fail_on: str = "never", forgets: bool = False) -> str:
    """In one line of plain text."""
    values = {"it": ledger, "headline": _headline(ledger), "fail_on": fail_on, "forgets": forgets}
    return " ".join(templates.render("drift_verdict", **values).split())


@dataclass(frozen=True)
class DriftText:
    ledger: Ledger
    home: str
    """The repository's address."""
    secrets: Secrets

    def issue(self, limit: int) -> str:
        return self._fitted(limit, in_issue=True)

    def summary(self, result: Result, forgets: bool) -> str:
        stages = self._render("stages", result=result, note=lambda text: text[:_LONGEST_NOTE])
        return f"{self._fitted(_SUMMARY_BYTES - len(stages.encode()), forgets=forgets)}\n\n{stages}"

    def _fitted(self, limit: int, forgets: bool = False, in_issue: bool = False) -> str:
        """Findings come worst first, so it is the least of them that are left out."""
        ledger = self.ledger

        def page(**lists: Sequence[str]) -> str:
            empty = dict.fromkeys(("findings", "unread", "skipped", "dismissed"), ())
            return self._render(
                "drift", **empty | lists, headline=_headline(ledger), in_issue=in_issue, forgets=forgets
            )

        room = limit - len(page().encode()) - _FRAME_BYTES
        aside = [finding for finding in ledger.findings if finding.id in ledger.dismissed]
        lists = {
            "unread": _within(room // 4, list(ledger.owed.items()), lambda item: self._path(*item)),
            "skipped": _within(room // 20, list(ledger.skipped.items()), lambda item: self._path(*item)),
            "dismissed": _within(room // 10, aside, lambda one: self._render("drift_dismissed", finding=one)),
        }
        room -= sum(len(text.encode()) + 2 for texts in lists.values() for text in texts)
        return page(findings=_within(room, ledger.open, self._finding), **lists)

    def _finding(self, finding: Finding) -> str:
        return self._render("drift_finding", finding=finding, link=self._link)

    def _link(self, side: Finding | Citation) -> str:
        """Without `plain`, GitHub renders a document and has no lines to show."""
        lines = f"L{side.line}-L{side.last_line}"
        return f"{self.home}/blob/{self.ledger.commit}/{quote(side.path)}?plain=1#{lines}"

    def _path(self, path: str, note: int | str) -> str:
        return self._render("drift_path", path=path, note=note)

    def _render(self, name: str, **values: object) -> str:
        return self.secrets.redact(templates.render(name, it=self.ledger, **values))


def _within(room: int, items: Sequence[_T], written: Callable[[_T], str]) -> list[str]:
    """The first of them, as many as fit."""
    kept = []
    for text in map(written, items):
        if (room := room - len(text.encode()) - 2) < 0:
            break
        kept.append(text)
    return kept


def drift_for_terminal(progress: Progress, result: Result, width: int) -> Iterator[Line]:
    def quoted(side: Finding | Citation) -> Iterator[Line]:
        yield [Span(f"  {side.path}:{side.line}" if side.quote else f"  {side.path} is not there", "dim")]
        yield from ([f"  | {line}"] for line in side.quote.splitlines())

    def prose(text: str, style: str = "") -> Line:
        return [Span(fill(text, width, initial_indent="  ", subsequent_indent="  "), style)]

    ledger = progress.ledger
    for finding in ledger.open:
        doubt = Span(" (no second look yet)" if finding.id in ledger.unchecked else "", "yellow")
        yield [
            "\n",
            Span(finding.severity, _COLOURS[finding.severity]),
            " ",
            Span(finding.title, "bold"),
            doubt,
        ]
        yield from quoted(finding)
        yield from quoted(finding.against) if finding.against else ()
        yield prose(finding.body)
    for finding in result.dropped:
        yield from (
            [Span(f"\nDropped on a second look: {finding.title}", "dim")],
            prose(finding.dropped, "dim"),
        )
    yield ["\n", Span(verdict(ledger), "bold")]
    read = f"Read {progress.read:,} of {figures.counted(ledger.documents, 'document')}."
    yield [f"{read} {figures.cost(result.usage)}, {figures.duration(result.seconds)}."]
    if unread := list(ledger.owed):
        more = len(unread) - _NAMED_IN_A_TERMINAL
        rest = f", and {more:,} more that --json lists" if more > 0 else ""
        yield [Span(f"Not read in full: {', '.join(unread[:_NAMED_IN_A_TERMINAL])}{rest}", "yellow")]
    if ledger.skipped:
        yield [
            Span(f"Skipped: {', '.join(f'{path} ({why})' for path, why in ledger.skipped.items())}", "dim")
        ]


def drift_as_data(progress: Progress) -> dict[str, object]:
    """What it adds to a review's data."""
    ledger = progress.ledger
    return {
        "commit": ledger.commit,
        "complete": ledger.complete,
        "clean": ledger.clean,
        "documents": ledger.documents,
        "unchecked": ledger.unchecked,
    }
