"""Declares the steps and tools that improve a text."""

from typing import Annotated

from pydantic import Field, StringConstraints

from attractor.agent.tool import Arguments
from attractor.checks.proofs.pack import Pack, Step, WorkTool
from attractor.record.studies import FULL_MARK

MOST_CRITERIA, HEAVIEST, LONGEST_CRITERION = 12, 10, 500
_HERE = "attractor.checks.rubrics"
_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_CRITERION)]


class Weighted(Arguments):
    text: _Words = Field(description="One quality that a reader can check, and what full marks look like.")
    weight: int = Field(1, ge=1, le=HEAVIEST)


class SetRubric(Arguments):
    """Say what is to be improved, and by which criteria. A later call replaces an earlier one."""

    criteria: list[Weighted] = Field(min_length=1, max_length=MOST_CRITERIA)
    file: str | None = Field(None, description="Only if the goal is to improve a file of the repository.")


class Marked(Arguments):
    criterion: int = Field(description="Its number.")
    reason: _Words = Field(description="What in the text earns or loses marks, and what would gain them.")
    mark: int = Field(ge=0, le=FULL_MARK)


class MarkCriteria(Arguments):
    """Mark every criterion once. Code computes the score."""

    marks: list[Marked] = Field(min_length=1, max_length=MOST_CRITERIA)


_GIVEN = dict.fromkeys(("file", "original", "rubric", "threshold", "rounds", "check"), str)

RUBRICS = Pack(
    steps=(
        Step("rubric.begin", f"{_HERE}.setting:begin", _GIVEN),
        Step("rubric.take", f"{_HERE}.rounds:take"),
        Step("rubric.score", f"{_HERE}.rounds:score"),
        Step("check.threshold", f"{_HERE}.rounds:conclude"),
    ),
    tools=(
        WorkTool("set_rubric", SetRubric, f"{_HERE}.setting:set_rubric", ordered=True),
        WorkTool("mark_criteria", MarkCriteria, f"{_HERE}.rounds:mark", ordered=True),
    ),
    variables={f"rubric.{name}": f"{_HERE}.briefing:briefing" for name in ("criteria", "text", "task")},
)
