"""The values that pass between a program and its agent."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from attractor.agent.library.errors import AgentError

contract_version = "agent-interface/1"
contract_versions = (contract_version, "turn-events/1", "language-binding/1")

Persistence = Literal["durable", "ephemeral"]
State = Literal["success", "failure", "rejected", "cancelled"]
Source = Literal["built-in", "caller", "mcp"]


@dataclass
class TextPart:
    text: str
    type: Literal["text"] = "text"


ContentPart = TextPart


@dataclass
class ConversationMessage:
    role: Literal["system", "developer", "user", "assistant"]
    content: list[TextPart]


@dataclass(frozen=True)
class Budget:
    """The most that one turn may use, with its delegates."""

    usd: float = 5
    minutes: float = 45
    tokens: int = 5_000_000
    """For a model with no known price."""


@dataclass
class TurnInput:
    content: list[TextPart]
    model: str | None = None
    history: list[ConversationMessage] | None = None
    reasoning_effort: str | None = None
    budget: Budget = Budget()


@dataclass
class UsageEntry:
    provider: str
    model: str
    tokens_in: int
    """Those read from the cache and written to it are among them."""
    tokens_out: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost: dict[str, Decimal] | None = None


@dataclass
class Usage:
    entries: list[UsageEntry]


@dataclass
class TurnResult:
    state: State
    content: list[TextPart] | None = None
    error: AgentError | None = None
    usage: Usage | None = None


@dataclass
class SessionOptions:
    session_id: str | None = None
    persistence: Persistence = "durable"
    model: str | None = None
    reasoning_effort: str | None = None


@dataclass(frozen=True)
class SessionRecord:
    session_id: str
    persistence: Persistence
    provider: str
    model: str
    reasoning_effort: str


@dataclass(frozen=True)
class TurnInfo:
    session_id: str
    turn_id: str


@dataclass
class TurnRecord:
    turn_id: str
    input: TurnInput
    result: TurnResult


@dataclass(frozen=True)
class ToolContext:
    call_id: str
    deadline: datetime | None = None


ToolHandler = Callable[[dict[str, Any], ToolContext], Awaitable[str | Sequence[TextPart]]]


@dataclass
class Tool:
    name: str
    description: str
    input_schema: dict[str, Any]
    handler: ToolHandler | None = None
    safety: dict[str, Any] | None = None
    """For the caller's own use. It decides nothing."""


@dataclass
class ToolCall:
    call_id: str
    name: str
    source: Source
    arguments: dict[str, Any]
    deadline: datetime | None = None


@dataclass
class ToolResolution:
    call_id: str
    outcome: Literal["completed", "failed", "cancelled", "unknown"]
    content: str | None = None
    error: AgentError | None = None
    truncated: bool = False
    original_bytes: int | None = None


@dataclass
class ApprovalRequest:
    request_id: str
    summary: str
    call_id: str
    name: str
    arguments: dict[str, Any]


@dataclass
class ApprovalResponse:
    decision: Literal["allow", "deny", "cancel"]
    reason: str | None = None


ApprovalHandler = Callable[[ApprovalRequest], Awaitable[ApprovalResponse]]


@dataclass
class ApprovalResolution:
    request_id: str
    decision: Literal["allow", "deny", "cancel", "unavailable", "invalid"]
    reason: str | None = None


@dataclass
class Event:
    contract_version: str
    session_id: str
    turn_id: str
    sequence: int
    type: str
    payload: Any
    """One of the classes below, or a TurnResult."""
    at: datetime | None = None


@dataclass
class Selection:
    provider: str
    model: str


@dataclass
class TurnStarted:
    continuation: Literal["fresh", "resumed"]
    primary_actual: Selection
    reasoning_effort: str | None = None


@dataclass
class OutputDelta:
    content: list[TextPart]


@dataclass
class ReasoningDelta:
    text: str


@dataclass
class ReasoningFinal:
    text: str


@dataclass
class ToolCallEvent:
    call: ToolCall


@dataclass
class ToolResultEvent:
    resolution: ToolResolution


@dataclass
class ApprovalRequestEvent:
    request: ApprovalRequest


@dataclass
class ApprovalDecision:
    resolution: ApprovalResolution


@dataclass
class Progress:
    data: Any


@dataclass
class UsageEvent:
    snapshot: Usage
