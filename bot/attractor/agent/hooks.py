"""Commands that run around each tool call, in the sandbox."""

import json
from dataclasses import dataclass

from attractor.agent.tool import Desk, ToolError
from attractor.record.paths import node_of
from attractor.record.transcript import ToolCall

_SECONDS = 60
LOG = "hooks.jsonl"


@dataclass(frozen=True)
class Hooks:
    pre: str = ""
    post: str = ""

    async def before(self, call: ToolCall, desk: Desk) -> None:
        """Raises ToolError if the call must be skipped."""
        if self.pre and (said := await _failure(self.pre, "pre", call, desk, {})) is not None:
            raise ToolError(f"{call.name} was not run: the pipeline's hook refused it. {said}".strip())

    async def after(self, call: ToolCall, desk: Desk, result: str, error: bool) -> None:
        if self.post:
            await _failure(self.post, "post", call, desk, {"result": result, "error": error})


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
