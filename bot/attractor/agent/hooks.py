"""What stands around each tool call: for a node, its graph's commands, which run in the sandbox."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from attractor.agent.tool import Answer, Desk, ToolError
from attractor.record.faults import Fault
from attractor.record.paths import node_of
from attractor.record.transcript import ToolCall

_SECONDS = 60
LOG = "hooks.jsonl"


Run = Callable[[Desk], Awaitable[Answer]]


class Overseer(Protocol):
    @property
    def ordered(self) -> bool:
        """Whether it needs every call to run alone."""

    async def around(self, call: ToolCall, desk: Desk, run: Run) -> Answer: ...


@dataclass(eq=False)
class Halt(Fault):
    """An overseer ends the work."""

    reason: Exception
    answer: Answer
    """For the call at which it did."""


@dataclass(frozen=True)
class Hooks:
    pre: str = ""
    post: str = ""

    @property
    def ordered(self) -> bool:
        return bool(self.pre or self.post)

    async def around(self, call: ToolCall, desk: Desk, run: Run) -> Answer:
        if call.name == "report_outcome":  # a hook can't keep a step from ending
            return await run(desk)
        if self.pre and (said := await _failure(self.pre, "pre", call, desk, {})) is not None:
            return ToolError(f"{call.name} was not run: the pipeline's hook refused it. {said}".strip())
        answer = await run(desk)
        if self.post:
            facts = {"result": str(answer), "error": isinstance(answer, ToolError)}
            await _failure(self.post, "post", call, desk, facts)
        return answer


async def _failure(
    command: str, hook: str, call: ToolCall, desk: Desk, more: dict[str, object]
) -> str | None:
    """What a hook that failed said."""
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        arguments = call.arguments
    node = node_of(desk.step)
    facts = json.dumps({"hook": hook, "node": node, "tool": call.name, "arguments": arguments, **more})
    variables = {"ATTRACTOR_HOOK": hook, "ATTRACTOR_NODE": node, "ATTRACTOR_TOOL": call.name}
    seen = await desk.shell.run(["bash", "-c", command], _SECONDS, variables=variables, stdin=facts.encode())
    if seen.exit_code == 0:
        return None
    entry = json.dumps({"hook": hook, "tool": call.name, "exit_code": seen.exit_code, "output": seen.output})
    with (desk.journal.step_directory(desk.step) / LOG).open("a") as file:
        file.write(f"{desk.journal.secrets.redact(entry)}\n")
    return seen.output.strip()
