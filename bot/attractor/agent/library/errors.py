"""The one error of the library, and the two with which a caller's tool reports."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any

BUDGET_SPENT = "bot.attractor.budget_spent"
_CATEGORIES = {
    "lifecycle": "closed engine_unavailable",
    "session": "session_id_invalid already_exists not_found session_in_use",
    "turn": f"busy stream_already_consumed turn_cancelled {BUDGET_SPENT}",
    "input": "invalid_input",
    "executor": "tool_callback_failed tool_result_invalid tool_failed tool_completion_unknown "
    "tool_recovery_blocked",
    "approval": "approval_denied approval_cancelled approval_unavailable approval_invalid",
    "provider": "provider_failed context_exceeded",
    "internal": "internal_failed",
}
_CATEGORY = {code: category for category, codes in _CATEGORIES.items() for code in codes.split()}


@dataclass(unsafe_hash=True)
class AgentError(Exception):
    code: str
    category: str
    message: str
    remedy: str
    retryable: bool = False
    correlation_id: str | None = None
    details: dict[str, Any] | None = field(default=None, hash=False)

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, one.name) for one in fields(self))


class ToolFailed(Exception):
    """For a handler to raise. The model is told the message."""


class ToolOutcomeUnknown(Exception):
    """For a handler that can't say whether it had its effect."""


def error(code: str, message: str, remedy: str, **more: Any) -> AgentError:
    return AgentError(code, _CATEGORY[code], message, remedy, **more)


def invalid(name: str, problem: str, remedy: str) -> AgentError:
    return error("invalid_input", f"{name} {problem}.", remedy, details={"field": name})


def from_fault(code: str, fault: object, otherwise: str, **more: Any) -> AgentError:
    """A fault's text gives the cause, and then the remedy if it has one."""
    cause, _, remedy = str(fault).rpartition(". ")
    return error(code, f"{cause}." if cause else remedy, remedy if cause else otherwise, **more)


def closed(what: str) -> AgentError:
    return error("closed", f"The {what} is closed.", f"Create another {what}.")


def unstored(cause: OSError) -> AgentError:
    remedy = "Make sessions_directory writable, and resume the session."
    return error("internal_failed", f"The session can't be stored ({cause}).", remedy)


@contextmanager
def storing() -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        raise unstored(cause) from None
