"""The tool with which a model says how its step came out."""

from typing import Any

from pydantic import ConfigDict, Field, field_validator

from attractor.agent.tool import Arguments, Desk, Tool
from attractor.record.outcome import Outcome, Status


class ReportOutcome(Arguments):
    """End this step and say how it came out. It may come last in a reply that holds other calls: if one of
    those fails, the step goes on and you see why."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    status: str = Field(min_length=1, description="success, partial_success, retry or fail")
    preferred_label: str | None = Field(None, description="Only if the task names labels to choose from.")
    suggested_next_ids: list[str] | None = Field(None, description="Only if the task names next steps.")
    context_updates: dict[str, Any] | None = Field(None, description="Only values that the task asks for.")
    notes: str | None = Field(None, description="For a status other than success, the reason.")

    def outcome(self) -> Outcome:
        word = self.status.strip()
        try:
            status, label = Status(word.lower()), ""
        except ValueError:
            status, label = _NEAR_MISSES.get(word.lower(), Status.SUCCESS), word
        return Outcome(
            status=status,
            preferred_label=self.preferred_label or label,
            suggested_next_ids=tuple(self.suggested_next_ids or ()),
            context_updates=self.context_updates or {},
            notes=self.notes or "",
        )


# Any other word is a success with that label, which these must not become.
_NEAR_MISSES = {
    "failed": Status.FAIL,
    "failure": Status.FAIL,
    "error": Status.FAIL,
    "partial": Status.PARTIAL_SUCCESS,
}


class ReportStatus(ReportOutcome):
    __doc__ = ReportOutcome.__doc__

    @field_validator("status")
    @classmethod
    def _known(cls, word: str) -> str:
        if word.strip().lower() not in (*Status, *_NEAR_MISSES) or word.strip().lower() == Status.SKIPPED:
            raise ValueError("it must be success, partial_success or fail")
        return word


async def _report_outcome(call: ReportOutcome, desk: Desk) -> Outcome:
    return call.outcome()


REPORT_OUTCOME = Tool("report_outcome", ReportOutcome, _report_outcome)
REPORT_STATUS = Tool("report_outcome", ReportStatus, _report_outcome)
"""For a step that has no use for labels, where a word such as "incomplete" must not count as a success."""
