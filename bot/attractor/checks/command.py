"""The tool node: a command in the sandbox, whose exit code is the verdict."""

import json
from collections.abc import Mapping

from pydantic import JsonValue

from attractor.agent.verdict import status_left, with_status_file
from attractor.engine.memory import is_set_by_code
from attractor.engine.nodes import NodeType, Visit
from attractor.graph import values
from attractor.graph.commands import UnsafeCommand, bind
from attractor.record.events import Notice
from attractor.record.faults import Fault
from attractor.record.outcome import SUCCESS, Outcome, Status
from attractor.workspace.checkout import Shell
from attractor.workspace.process import Observation

MAX_OUTPUT_BYTES = 100_000
_LONGEST_REASON = 2_000
# Through these a value would choose the program that runs, or become source for it.
_POWERFUL = (
    "PATH",
    "ENV",
    "BASH_ENV",
    "SHELLOPTS",
    "BASHOPTS",
    "PS4",
    "IFS",
    "LD_PRELOAD",
    "LD_LIBRARY_PATH",
)


async def run_command(visit: Visit, shell: Shell, limit: int, more: Mapping[str, str] = {}) -> Observation:
    """Runs and logs the node's `tool_command`, with `more` variables. May raise `UnsafeCommand`."""
    attributes, memory = visit.node.attributes, visit.memory
    if not visit.run.journal.choices.may_run_code:
        raise Fault(
            f'"{visit.node.id}" runs a command, and a fork\'s code is never run. Use a pipeline without one.'
        )
    bound = bind(attributes.get("tool_command", ""), memory.value_of, memory.is_literal)
    exported = {name.upper(): memory.value_of(name) for name in _exports(attributes.get("tool_env", ""))}
    variables = {name: value for name, value in exported.items() if value is not None} | bound.variables
    visit.log("command.txt", attributes.get("tool_command", ""))

    def log(seen: Observation) -> None:
        visit.log("output.txt", seen.output + seen.errors)

    argv = ["bash", "-c", bound.script]
    seen = await shell.run(argv, None, limit, variables={**variables, **more}, split=True, on_end=log)
    log(seen)  # one that could not be started has no end
    return seen


async def _command(visit: Visit) -> Outcome:
    attributes = visit.node.attributes
    async with visit.workspace.shell(writable=True) as shell:
        try:
            seen = await run_command(visit, with_status_file(shell), MAX_OUTPUT_BYTES)
        except UnsafeCommand as refusal:
            return Outcome.failure(str(refusal))
        reported = status_left(shell)
    parsed = _parsed(visit, seen.output) if attributes.read("parse_json", values.flag, False) else {}
    last_line = seen.output.rstrip().rpartition("\n")[2].strip()
    if seen.exit_code:
        said = (seen.errors.strip() or seen.output.strip())[-_LONGEST_REASON:]
        outcome = Outcome.failure(f"It exited with {seen.exit_code}. {said}".strip())
    else:
        outcome = reported or SUCCESS
    updates = {
        key: value for key, value in (parsed | outcome.context_updates).items() if not is_set_by_code(key)
    }
    updates |= {"tool.output": seen.output, "tool.last_line": last_line}
    return outcome.model_copy(update={"context_updates": updates})


def _parsed(visit: Visit, output: str) -> dict[str, JsonValue]:
    try:
        return Outcome(
            status=Status.SUCCESS, context_updates=json.loads(output, parse_constant=str)
        ).context_updates
    except (ValueError, RecursionError):
        visit.run.emit(Notice(f'"{visit.node.id}" has parse_json, and its output is not one JSON object.'))
        return {}


def _exports(text: str) -> list[str]:
    names = values.names(text)
    if not all(name.isascii() and name.isidentifier() and name.upper() not in _POWERFUL for name in names):
        raise ValueError(f"names of letters, digits and underscores, other than {', '.join(_POWERFUL)}")
    return names


COMMAND = NodeType(
    "tool",
    _command,
    {"tool_command": str, "tool_env": _exports, "parse_json": values.flag},
    evidence=True,
    uses_checkout=True,
    resets=("tool.output", "tool.last_line"),
)
