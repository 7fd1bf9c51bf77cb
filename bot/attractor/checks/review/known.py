"""The findings of earlier reviews of the same change, and where they stand now."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from attractor.checks.review.duplicates import overlap
from attractor.checks.review.fingerprints import Lines
from attractor.record.evidence import Evidence
from attractor.record.proposals import Finding, Severity
from attractor.record.stored import Stored

State = Literal["open", "gone", "fixed", "withdrawn", "dismissed"]
"""It is gone if its lines are, and fixed if they stayed. The bot withdraws, and a maintainer dismisses."""

_LONGEST_BODY = 400


class Known(Stored):
    id: str
    path: str
    line: int
    fingerprint: str = Field(pattern=r"^\d{1,3}(\.[0-9a-f]{8}){2,4}$")
    severity: Severity
    title: str
    body: str = ""
    reviewers: tuple[str, ...] = ()
    state: State = "open"

    @classmethod
    def of(cls, finding: Finding) -> "Known":
        fields = finding.model_dump(include=set(cls.model_fields))
        return cls.model_validate(fields | {"body": finding.body[:_LONGEST_BODY]})

    @property
    def rejected(self) -> bool:
        return self.state in ("withdrawn", "dismissed")


@dataclass(frozen=True)
class Recalled:
    known: Known
    """With the path that its file has now."""
    found: Finding | None
    """The finding at its present lines. None if they are gone."""
    renamed: bool

    @classmethod
    def of(cls, known: Known, path: str, lines: Lines | None, tree: str) -> "Recalled":
        renamed, known = path != known.path, known.model_copy(update={"path": path})
        if not (lines and (span := lines.find(known.fingerprint, known.line))):
            return cls(known, None, renamed)
        now = {
            "line": span.start,
            "last_line": span[-1],
            "quote": "\n".join(lines.text[span.start - 1 : span.stop - 1]),
            "fingerprint": lines.fingerprint(span),
            "evidence": (Evidence(check="quote", tree=tree),),
            "earlier": True,
        }
        return cls(known, Finding.model_validate(known.model_dump(exclude={"state"}) | now), renamed)

    @property
    def carried(self) -> Finding | None:
        """As it stands unless this review shows it to be fixed. Lines that come back bring their fault."""
        return self.found if self.known.state in ("open", "gone") else None

    @property
    def as_posted(self) -> Finding:
        place = {"last_line": self.known.line, "quote": "", "evidence": (), "earlier": True}
        return self.found or Finding.model_validate(self.known.model_dump(exclude={"state"}) | place)

    def likeness(self, new: Finding) -> float:
        """Above 0 if the new finding is this one. Models seldom use the same words twice."""
        known, found = self.known, self.found
        if known.path != new.path:
            return 0
        titles = overlap(known.title, new.title)
        if found is None:
            return titles if titles >= 0.6 else 0
        if found.line > new.last_line or new.line > found.last_line:
            return titles if titles == 1 and abs(found.line - new.line) <= 10 else 0
        words = max(titles, overlap(f"{known.title} {known.body}", f"{new.title} {new.body}"))
        within = found.line <= new.line and new.last_line <= found.last_line
        return 1 + words if words > 0.3 or (within and set(known.reviewers) & set(new.reviewers)) else 0


def recognise(new: Finding, earlier: Iterable[Recalled]) -> Recalled | None:
    best = max(earlier, key=lambda one: one.likeness(new), default=None)
    return best if best and best.likeness(new) else None
