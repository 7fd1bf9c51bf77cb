"""Makes each tool call a pair of events, and puts it to the caller's approval first."""

import json
from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from uuid import uuid4

from attractor.agent.hooks import Halt, Run
from attractor.agent.library import records
from attractor.agent.library.errors import AgentError, error
from attractor.agent.library.records import ApprovalHandler, ApprovalResolution, Source, ToolResolution
from attractor.agent.library.toolset import HandlerError, answer_of, stop_if_cancelled
from attractor.agent.mcp import McpLost
from attractor.agent.tool import Answer, Desk, Failed, ToolError
from attractor.llm.adapter import json_object
from attractor.record.transcript import ToolCall

_LONGEST_SUMMARY = 4_096
_INSPECTING = ("read_file", "glob", "grep")
_REFUSALS = {
    "deny": ("approval_denied", "was denied", "Allow it in approvals, if it should run."),
    "cancel": ("approval_cancelled", "was cancelled", "Start another turn to go on."),
    "unavailable": (
        "approval_unavailable",
        "needs approval",
        'Set approvals to a handler, "allow" or "deny".',
    ),
    "invalid": ("approval_invalid", "got no valid approval", "Have the handler return an ApprovalResponse."),
}
_REMEDIES = {
    "tool_failed": "See the tool's result.",
    "tool_completion_unknown": "Find out what it did before you try again.",
    "tool_callback_failed": "Correct the handler. To tell the model of a failure, raise ToolFailed.",
    "tool_result_invalid": "Have the handler return a string.",
}


@dataclass(frozen=True)
class Policy:
    approvals: ApprovalHandler | Literal["allow", "deny"] | None
    stops_at_errors: bool
    result_bytes: int | None
    sources: Mapping[str, Source]


@dataclass
class Oversight:
    """For one turn, with its delegates."""

    policy: Policy
    offered: Collection[str]
    emit: Callable[[str, object], None]
    ordered: bool = False
    _ids: set[str] = field(default_factory=set)
    _uncertain: str = ""
    """A call that may or may not have had its effect. After one, nothing more may be changed."""

    async def around(self, call: ToolCall, desk: Desk, run: Run) -> Answer:
        # Some servers number the calls of each conversation from 0, a delegate's too.
        call_id = f"{call.id}-{len(self._ids)}" if call.id in self._ids else call.id
        self._ids.add(call_id)
        arguments = json_object(call.arguments.strip() or "{}")
        shown = records.ToolCall(
            call_id, call.name, self.policy.sources.get(call.name, "built-in"), arguments or {}
        )
        self.emit("tool_call", records.ToolCallEvent(deepcopy(shown)))
        resolution = ToolResolution(call_id, "cancelled", error=cancelled())
        try:
            if arguments is None:
                answer: Answer = ToolError(f"{call.name} was not run. Its arguments must be one JSON object.")
            else:
                if call.name in self.offered and (refusal := await self._refusal(shown, desk)):
                    resolution.error = refusal
                    if refusal.code == "approval_denied":
                        return ToolError(refusal.message)
                    raise Halt(refusal, ToolError(refusal.message))
                said = f"{call.name} was interrupted."
                resolution = ToolResolution(
                    call_id, "unknown", error=_failure("tool_completion_unknown", said)
                )
                answer = await run(replace(desk, call_id=call_id))
            resolution = self._resolved(call_id, answer, desk)
        finally:
            self.emit("tool_result", records.ToolResultEvent(resolution))
        stop_if_cancelled()
        if (failure := resolution.error) and (
            self.policy.stops_at_errors or failure.code in ("tool_callback_failed", "tool_result_invalid")
        ):
            raise Halt(failure, answer)
        return answer

    async def _refusal(self, call: records.ToolCall, desk: Desk) -> AgentError | None:
        if blocked := self._blocked(call):
            return blocked
        summary = f"{call.name} ({call.source}) in {desk.files.directory}: {json.dumps(call.arguments)}"
        if len(summary := desk.secrets.redact(summary)) > _LONGEST_SUMMARY:
            summary = f"{summary[: _LONGEST_SUMMARY - 6]} [cut]"
        request = records.ApprovalRequest(str(uuid4()), summary, call.call_id, call.name, call.arguments)
        self.emit("approval_request", records.ApprovalRequestEvent(request))
        resolution = ApprovalResolution(request.request_id, "cancel")
        try:
            decided = await self._decision(request)
            stop_if_cancelled()
            resolution = decided
        finally:
            self.emit("approval_decision", records.ApprovalDecision(resolution))
        if resolution.decision == "allow":
            return self._blocked(call)
        code, what, remedy = _REFUSALS[resolution.decision]
        message = f"The call of {call.name} {what}, and was not run. {resolution.reason or ''}".strip()
        return error(code, message, remedy, correlation_id=call.call_id)

    async def _decision(self, request: records.ApprovalRequest) -> ApprovalResolution:
        approvals, request_id = self.policy.approvals, request.request_id
        if not callable(approvals):
            return ApprovalResolution(request_id, approvals or "unavailable")
        try:
            response = await answer_of(approvals, deepcopy(request))
        except Exception as cause:
            return ApprovalResolution(request_id, "invalid", f"The handler raised {cause!r}.")
        if isinstance(response, records.ApprovalResponse) and response.decision in (
            "allow",
            "deny",
            "cancel",
        ):
            return ApprovalResolution(request_id, response.decision, response.reason)
        return ApprovalResolution(request_id, "invalid")

    def _blocked(self, call: records.ToolCall) -> AgentError | None:
        if not self._uncertain or (call.source == "built-in" and call.name in _INSPECTING):
            return None
        message = f"{call.name} was not run, since the effect of an earlier call is unknown."
        remedy = _REMEDIES["tool_completion_unknown"]
        details = {"uncertain_call_id": self._uncertain}
        return error(
            "tool_recovery_blocked", message, remedy, correlation_id=self._uncertain, details=details
        )

    def _resolved(self, call_id: str, answer: Answer, desk: Desk) -> ToolResolution:
        resolution = ToolResolution(call_id, "completed", text := desk.secrets.redact(str(answer)))
        most, size = self.policy.result_bytes, len(encoded := text.encode(errors="replace"))
        if most and size > most:
            kept = encoded[:most].decode(errors="ignore")
            resolution.content = f"{kept}\n[Kept {len(kept.encode())} of {size} bytes.]"
            resolution.truncated, resolution.original_bytes = True, size
        if isinstance(answer, ToolError | Failed):
            code = "tool_completion_unknown" if isinstance(answer, McpLost) else "tool_failed"
            code = answer.code if isinstance(answer, HandlerError) else code
            resolution.outcome = "unknown" if code == "tool_completion_unknown" else "failed"
            resolution.error = _failure(code, text[-1_000:], correlation_id=call_id)
            if resolution.outcome == "unknown":
                self._uncertain = call_id
        return resolution


def cancelled() -> AgentError:
    return error("turn_cancelled", "The turn was cancelled.", "Start another turn to go on.")


def _failure(code: str, message: str, **more: Any) -> AgentError:
    return error(code, message, _REMEDIES[code], **more)
