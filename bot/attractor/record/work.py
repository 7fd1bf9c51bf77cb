"""The proposals of a run that changes code. Apart from a definition's words, only code writes them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from attractor.record.stored import Stored, Tagged

Check = str
"""A kind of proof, such as red or green."""
DECISION: Check = "decision"


class Ground(Tagged):
    """What the work stands on."""

    kind: Literal["ground"] = "ground"
    id: str = "ground"
    base: str
    """The commit that the drafts change."""
    tip: str | None = None
    """The last commit of the branch that takes the work, if there is one yet."""
    tree: str
    """That of the branch, with the base merged in."""
    behind: bool = False
    """The branch itself lacks that merge."""
    shared: bool = False
    """Someone else has pushed to the branch."""
    checks: tuple[Check, ...] = ()
    """Those of child graphs that were not known before the run."""


class Draft(Tagged):
    """One of the changes that a run keeps apart, such as its test or its fix."""

    kind: Literal["draft"] = "draft"
    id: str
    tree: str
    """The base with this change alone."""
    blind: bool = False
    """No step that had another draft in sight has changed it."""


class Expected(Stored):
    """A test that decides whether the work is done."""

    path: str
    name: str
    fails_with: str = ""
    criterion: str = ""


class Definition(Tagged):
    kind: Literal["definition"] = "definition"
    id: str = "definition"
    title: str
    text: str
    tests: tuple[Expected, ...]
    derived: bool = False
    """Code read it off tests that a person gave."""


class Trial(Stored):
    """One command, as code saw it run on one tree."""

    title: str
    command: str
    exit_code: int | None
    counts: dict[str, int] = {}
    """How many tests passed, failed, were skipped and were broken."""
    output: str = ""


class Proof(Tagged):
    kind: Literal["proof"] = "proof"
    id: Check
    tree: str
    tests: str
    """The digest of the definition and its tests."""
    passed: bool
    summary: str
    trials: tuple[Trial, ...] = ()
    remarks: tuple[str, ...] = ()
    """What a reader should know, such as which tests are flaky."""
    states: dict[str, dict[str, str]] = {}
    """For each test of the definition, by its name, how each of its cases fared."""
    patch: str = ""
    """For red, what was taken out of existing tests. For a cheat that passed, the cheat."""


class Objection(Tagged):
    kind: Literal["objection"] = "objection"
    id: str
    path: str
    """The step that raised it."""
    claim: str
    shown: str
    """What code confirmed: a command with its output, or lines of the change."""


class Approval(Tagged):
    kind: Literal["approval"] = "approval"
    id: str = "approval"
    tests: str
    """The digest of the definition and the tests that were shown."""
    waived: bool = False
    """The pipeline asks nobody."""


class Commit(Stored):
    id: str
    title: str


class Commits(Tagged):
    kind: Literal["commits"] = "commits"
    id: str = "commits"
    title: str
    base: str
    head: str
    commits: tuple[Commit, ...]
    """All that this run has made, oldest first."""
    holds: Literal["test", "all"]
    checks: tuple[Check, ...] = ()
    """Those whose latest proof is of this very work, whether it passed or not."""
    proven: bool = False
    undecided: bool = False
    """All that they lack is a person's decision."""


class Report(Tagged):
    """An ending that is no change to the code."""

    kind: Literal["report"] = "report"
    id: str = "report"
    ending: str
    text: str


@dataclass(frozen=True)
class Dossier:
    """The latest of each."""

    ground: Ground | None = None
    definition: Definition | None = None
    approval: Approval | None = None
    commits: Commits | None = None
    report: Report | None = None
    change: Draft | None = None
    proofs: dict[Check, Proof] = field(default_factory=dict)

    @classmethod
    def of(cls, proposals: Iterable[object]) -> "Dossier":
        latest = list(proposals)
        single = (Ground, Definition, Approval, Commits, Report)
        return cls(
            **{item.kind: item for item in latest if isinstance(item, single)},  # type: ignore[arg-type]
            change=next((one for one in latest if isinstance(one, Draft) and one.id == "draft:change"), None),
            proofs={item.id: item for item in latest if isinstance(item, Proof)},
        )
