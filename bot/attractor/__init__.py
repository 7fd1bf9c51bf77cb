"""Attractor Bot runs DOT pipelines with a coding agent and posts what code has checked."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Each name is imported when it is first used, so that a command loads only what it needs.
_EXPORTS = {
    "agent.library.names": "AgentError AgentOptions ApprovalResponse BUILTIN_TOOLS Budget McpServer "
    "SessionOptions TextPart ToolFailed TurnInput create_agent",
    "agent.tool": "Arguments Desk Tool ToolError",
    "engine.interviewers": "Answers Recording auto_approve decline",
    "engine.nodes": "NodeType Visit",
    "graph.model": "Diagnostic Edge Graph GraphError Node",
    "record.events": "Event",
    "record.faults": "Fault",
    "record.outcome": "Outcome Status",
    "record.questions": "Question",
    "record.result": "Result Stage",
    "runs.adapters": "node_type",
    "runs.api": "Options lint lint_async resume resume_async run run_async stream",
    "runs.linting": "Linted",
    "runs.locate": "Dot",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if TYPE_CHECKING:
    from attractor.agent.library.names import BUILTIN_TOOLS as BUILTIN_TOOLS
    from attractor.agent.library.names import AgentError as AgentError
    from attractor.agent.library.names import AgentOptions as AgentOptions
    from attractor.agent.library.names import ApprovalResponse as ApprovalResponse
    from attractor.agent.library.names import Budget as Budget
    from attractor.agent.library.names import McpServer as McpServer
    from attractor.agent.library.names import SessionOptions as SessionOptions
    from attractor.agent.library.names import TextPart as TextPart
    from attractor.agent.library.names import ToolFailed as ToolFailed
    from attractor.agent.library.names import TurnInput as TurnInput
    from attractor.agent.library.names import create_agent as create_agent
    from attractor.agent.tool import Arguments as Arguments
    from attractor.agent.tool import Desk as Desk
    from attractor.agent.tool import Tool as Tool
    from attractor.agent.tool import ToolError as ToolError
    from attractor.engine.interviewers import Answers as Answers
    from attractor.engine.interviewers import Recording as Recording
    from attractor.engine.interviewers import auto_approve as auto_approve
    from attractor.engine.interviewers import decline as decline
    from attractor.engine.nodes import NodeType as NodeType
    from attractor.engine.nodes import Visit as Visit
    from attractor.graph.model import Diagnostic as Diagnostic
    from attractor.graph.model import Edge as Edge
    from attractor.graph.model import Graph as Graph
    from attractor.graph.model import GraphError as GraphError
    from attractor.graph.model import Node as Node
    from attractor.record import events as events
    from attractor.record.events import Event as Event
    from attractor.record.faults import Fault as Fault
    from attractor.record.outcome import Outcome as Outcome
    from attractor.record.outcome import Status as Status
    from attractor.record.questions import Question as Question
    from attractor.record.result import Result as Result
    from attractor.record.result import Stage as Stage
    from attractor.runs.adapters import node_type as node_type
    from attractor.runs.api import Options as Options
    from attractor.runs.api import lint as lint
    from attractor.runs.api import lint_async as lint_async
    from attractor.runs.api import resume as resume
    from attractor.runs.api import resume_async as resume_async
    from attractor.runs.api import run as run
    from attractor.runs.api import run_async as run_async
    from attractor.runs.api import stream as stream
    from attractor.runs.linting import Linted as Linted
    from attractor.runs.locate import Dot as Dot
else:
    __all__ = [*_HOMES, "events"]  # noqa: PLE0604

    def __getattr__(name: str) -> object:
        if name == "events":
            return import_module("attractor.record.events")
        if name not in _HOMES:
            raise AttributeError(f"module 'attractor' has no attribute {name!r}")
        return getattr(import_module(f"attractor.{_HOMES[name]}"), name)
