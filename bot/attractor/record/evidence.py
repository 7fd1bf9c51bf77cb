"""What code has confirmed about a finding. No model writes this.

The journal leaves evidence as it is given, so whoever makes it takes the secrets out.
"""

from collections.abc import Iterable
from typing import Literal

from attractor.record.stored import Stored

Passed = Literal["syntax", "build", "lint", "script"]


class Reproduction(Stored):
    """A script that showed the fault at the head each time, and never at the base."""

    script: str
    symptom: str
    """What its output holds when the fault occurs."""
    head_output: str
    built: bool = True
    """If not, the fault is that the build fails, and that is the output."""
    base_tree: str
    base_passed: bool
    """If not, it failed there without the symptom."""
    base_output: str


class Vetting(Stored):
    """What came of applying a finding's suggestion."""

    passed: tuple[Passed, ...] = ()
    """Empty if nothing could be checked."""
    withdrawn: str = ""
    """Why it is no longer offered, as one clause."""
    output: str = ""
    """Of the check that it failed."""


class Evidence(Stored):
    """About one tree."""

    check: Literal["quote", "script", "suggestion"]
    tree: str
    reproduction: Reproduction | None = None
    vetting: Vetting | None = None


def reproduction_in(evidence: Iterable[Evidence]) -> Reproduction | None:
    return next((item.reproduction for item in evidence if item.reproduction), None)


def vetting_in(evidence: Iterable[Evidence]) -> Vetting | None:
    return next((item.vetting for item in evidence if item.vetting), None)
