"""The closed set of options, and what is refused among them."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, Self

from attractor.agent.library.errors import from_fault, invalid
from attractor.agent.library.records import ApprovalHandler, Tool
from attractor.agent.mcp import McpServer
from attractor.agent.task import MAX_RESULT_BYTES
from attractor.llm.model import EFFORTS
from attractor.record.faults import did_you_mean

_VARIABLE = re.compile(r"[^=\0]+")
_NOT_HONOURED = {
    "storage": "Use sessions_directory.",
    "budget": "Give each turn its own, as TurnInput(budget=Budget(usd=...)).",
    "sandbox": "Pass it to create_agent, beside the options.",
}


@dataclass(kw_only=True)
class AgentOptions:
    provider: str | None = None
    model: str | None = None
    """NAME, or provider/NAME."""
    instructions: str | None = None
    """The system prompt, in place of ours. AGENTS.md still follows it."""
    reasoning_effort: str | None = None
    """By default, medium."""
    tools: Sequence[Tool | str] | None = None
    """The whole set: declarations, and the names of built-in tools."""
    skills: Sequence[str | Path] | None = None
    mcp_servers: Sequence[McpServer] | None = None
    approvals: ApprovalHandler | Literal["allow", "deny"] | None = None
    tool_error_policy: Literal["continue", "stop"] = "continue"
    tool_result_max_bytes: int | None = MAX_RESULT_BYTES
    working_directory: str | Path | None = None
    additional_directories: Sequence[str | Path] | None = None
    environment: Mapping[str, str] | None = None
    """Added to a copy of the process's variables."""
    sessions_directory: str | Path | None = None

    def __new__(cls, **given: Any) -> Self:
        _refuse_unknown(given)
        return super().__new__(cls)

    def __repr__(self) -> str:
        """The environment's values are left out, since keys are among them."""
        shown = vars(self) | {"environment": self.environment and dict.fromkeys(self.environment, "...")}
        return f"AgentOptions({', '.join(f'{name}={value!r}' for name, value in shown.items())})"


def _refuse_unknown(names: Iterable[str]) -> None:
    known = [field.name for field in fields(AgentOptions)]
    for name in names:
        if name in _NOT_HONOURED:
            raise invalid(name, "is not an option that this agent honours", _NOT_HONOURED[name])
        if name not in known:
            remedy = did_you_mean(name, known).strip() or f"Remove it. The options are {', '.join(known)}."
            raise invalid(name, "is not an option", remedy)


def _list_of(*kinds: type) -> Callable[[object], bool]:
    return lambda value: isinstance(value, list | tuple) and all(isinstance(item, kinds) for item in value)


def _is(*kinds: type) -> Callable[[object], bool]:
    return lambda value: isinstance(value, kinds)


_SHAPES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "provider": (_is(str), "one provider's name"),
    "model": (_is(str), "one model's name"),
    "instructions": (lambda value: isinstance(value, str) and bool(value.strip()), "text that is not blank"),
    "tools": (_list_of(Tool, str), "a list of attractor.agent.Tool declarations and built-in tools' names"),
    "skills": (_list_of(str, os.PathLike), "a list of directories"),
    "mcp_servers": (_list_of(McpServer), "a list of McpServer"),
    "approvals": (
        lambda value: callable(value) or value in ("allow", "deny"),
        'a handler, "allow" or "deny"',
    ),
    "tool_error_policy": (lambda value: value in ("continue", "stop"), '"continue" or "stop"'),
    "tool_result_max_bytes": (lambda value: type(value) is int and value > 0, "a positive integer, or None"),
    "working_directory": (_is(str, os.PathLike), "a directory"),
    "additional_directories": (_list_of(str, os.PathLike), "a list of directories"),
    "environment": (_is(Mapping), "a dict of variables"),
    "sessions_directory": (_is(str, os.PathLike), "a directory"),
}


def check(options: AgentOptions) -> None:
    if not isinstance(options, AgentOptions):
        raise invalid("options", f"is a {type(options).__name__}", "Pass AgentOptions(...).")
    _refuse_unknown(vars(options))
    for name, (fits, shape) in _SHAPES.items():
        if (value := getattr(options, name)) is not None and not fits(value):
            raise invalid(name, "has a value that can't be used", f"Give {shape}.")
    for problem in filter(None, map(McpServer.problem, options.mcp_servers or ())):
        raise from_fault("invalid_input", problem, "Correct mcp_servers.", details={"field": "mcp_servers"})
    for name, value in (options.environment or {}).items():
        if not (isinstance(name, str) and _VARIABLE.fullmatch(name)):
            shown = re.sub("=.+", "=...", str(name), flags=re.DOTALL)
            raise invalid("environment", f"has the name {shown!r}", 'Use a name with no "=" or NUL in it.')
        if not isinstance(value, str) or "\0" in value:
            raise invalid("environment", f"has a bad value for {name}", "Give a string with no NUL in it.")


def effort(given: str | None, otherwise: str) -> str:
    if given is not None and given not in EFFORTS:
        raise invalid("reasoning_effort", f"is {given!r}", f"Give one of {', '.join(EFFORTS)}.")
    return given or otherwise


def directory(name: str, given: str | Path, base: Path) -> Path:
    path = base / os.path.expanduser(given)  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a long name)
        raise invalid(name, f"names {path}, which is not a directory", "Create it, or correct the name.")
    return path.resolve()
