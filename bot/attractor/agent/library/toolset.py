"""An agent's tools, from its three sources."""

import asyncio
import inspect
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from attractor.agent.builtin import CODING_TOOLS
from attractor.agent.delegate import DELEGATE
from attractor.agent.file_tools import EDIT_FILE
from attractor.agent.library.errors import ToolFailed, ToolOutcomeUnknown, invalid
from attractor.agent.library.records import Source, TextPart, Tool, ToolContext
from attractor.agent.patch import APPLY_PATCH
from attractor.agent.profiles import Profile
from attractor.agent.tool import AnyTool, Desk, ToolError, schema_tool
from attractor.agent.web import web_tools
from attractor.record.faults import did_you_mean

BUILTIN_TOOLS = tuple(tool.name for tool in (*CODING_TOOLS, DELEGATE))
"""Those that an agent has by default. apply_patch, web_fetch and web_search can be named too."""

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class HandlerError(ToolError):
    """A caller's handler gave neither a result nor an ordinary failure."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass
class Toolset:
    tools: list[AnyTool]
    sources: dict[str, Source]
    named: bool
    """Whether the caller chose them."""

    @classmethod
    def of(cls, given: Sequence[Tool | str] | None, environment: Mapping[str, str]) -> "Toolset":
        built_in = {one.name: one for one in (*CODING_TOOLS, APPLY_PATCH, DELEGATE, *web_tools(environment))}
        toolset = cls([], {}, given is not None)
        for entry in BUILTIN_TOOLS if given is None else given:
            if isinstance(entry, Tool):
                toolset.add(_declared(entry), "caller")
            elif entry in built_in:
                toolset.add(built_in[entry], "built-in")
            else:
                remedy = did_you_mean(entry, built_in).strip() or f"They are {', '.join(built_in)}."
                raise invalid("tools", f'names "{entry}", which is no built-in tool', remedy)
        return toolset

    def add(self, tool: AnyTool, source: Source) -> None:
        if tool.name in self.sources:
            raise invalid("tools", f'has two tools named "{tool.name}"', "Rename one, or remove it.")
        self.tools.append(tool)
        self.sources[tool.name] = source

    def has(self, *built_in: str) -> bool:
        return any(self.sources.get(name) == "built-in" for name in built_in)

    def offered(self, profile: Profile) -> list[AnyTool]:
        return [profile.edit_tool if tool is EDIT_FILE and not self.named else tool for tool in self.tools]


async def answer_of(handler: Callable[..., object], *arguments: object) -> object:
    """A caller's handler gets a task of its own, so that no cancellation within it passes for the turn's."""
    result = handler(*arguments)
    try:
        return await asyncio.ensure_future(result) if inspect.isawaitable(result) else result
    except asyncio.CancelledError as cause:
        stop_if_cancelled()
        raise RuntimeError("something that it waited for was cancelled") from cause


def stop_if_cancelled() -> None:
    """A handler can swallow its cancellation, and nothing new may start after one."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


def _declared(tool: Tool) -> AnyTool:
    name, handler = tool.name, tool.handler
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise invalid("tools", f"has the name {name!r}", "Use 1 to 64 letters, digits, _ or -.")
    if not callable(handler):
        raise invalid("tools", f'declares "{name}" without a handler', "Give it an async function.")
    if not isinstance(tool.description, str):
        raise invalid("tools", f'declares "{name}" without a description', "Say what it does.")
    validator = _validator(name, tool.input_schema)

    async def call(arguments: dict[str, Any], desk: Desk) -> str:
        if wrong := next(validator.iter_errors(arguments), None):
            raise ToolError(f"{name} was not run. {wrong.json_path}: {wrong.message[:500]}.")
        try:
            return _text(name, await answer_of(handler, arguments, ToolContext(desk.call_id)))
        except HandlerError:
            raise
        except ToolFailed as failure:
            raise ToolError(str(failure) or f"{name} failed.") from None
        except ToolOutcomeUnknown as doubt:
            said = f"It is not known whether {name} had its effect. {doubt}".strip()
            raise HandlerError("tool_completion_unknown", said) from None
        except Exception as cause:
            said = f"The handler of {name} raised {type(cause).__name__}: {cause}"
            raise HandlerError("tool_callback_failed", said) from cause

    schema = {key: value for key, value in validator.schema.items() if key != "$schema"}
    return schema_tool(name, tool.description, schema, call, "run")


def _validator(name: str, schema: object) -> Any:
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    remedy = 'Give a JSON Schema whose type is "object".'
    if not (isinstance(schema, dict) and schema.get("type") == "object"):
        raise invalid("tools", f'declares "{name}" with an input_schema that is not an object\'s', remedy)
    try:
        copy = json.loads(json.dumps(schema, allow_nan=False))
        kind = validators.validator_for(copy, Draft202012Validator)
        kind.check_schema(copy)
    except (SchemaError, TypeError, ValueError) as cause:
        said = str(cause).partition("\n")[0]
        raise invalid("tools", f'declares "{name}" with a bad input_schema ({said})', remedy) from None
    return kind(copy, registry=Registry())  # with the default one, a $ref would be fetched


def _text(name: str, result: object) -> str:
    if isinstance(result, str):
        return result
    if isinstance(result, list | tuple) and all(isinstance(part, TextPart) for part in result):
        return "\n".join(str(part.text) for part in result)
    said = f"The handler of {name} returned a {type(result).__name__}, and not text."
    raise HandlerError("tool_result_invalid", said)
