"""Runs one step with a program."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from attractor.agent.loop import Conclusion
from attractor.agent.profiles import Profile
from attractor.agent.tracing import Tracer
from attractor.agent.verdict import status_left, with_status_file
from attractor.engine.nodes import Visit
from attractor.record.events import ToolCalled
from attractor.record.faults import Fault
from attractor.record.outcome import NO_VERDICT, SUCCESS, Outcome, Status
from attractor.record.status_file import is_meant, verdict_in
from attractor.record.templates import Templates
from attractor.record.transcript import ToolCall
from attractor.workers.programs.choice import EDITING_TOOLS, setting, tools_of
from attractor.workers.programs.clearance import Clearance
from attractor.workers.programs.invocations import (
    DIRECTORY,
    INVOCATIONS,
    PROMPT_FILE,
    Invocation,
    Order,
    Report,
)
from attractor.workers.programs.relay import OutOfTurns, Relay, relaying
from attractor.workspace.checkout import Shell
from attractor.workspace.process import Observation, to_the_end
from attractor.workspace.sandbox import Mount

_MAX_OUTPUT_BYTES = 400_000
_LONGEST_LINE = 8_000_000
_LONGEST_REASON = 2_000
_NOT_STARTED = (126, 127)
_templates = Templates(__file__)


@dataclass(frozen=True)
class Assignment:
    task: str
    guidance: str
    max_turns: int
    effort: str
    labels: Collection[str] | None
    """Given if the step needs a verdict: the only words of the program's own that count as a success."""


async def run_program(cleared: Clearance, visit: Visit, assignment: Assignment, tracer: Tracer) -> Conclusion:
    with tracer.work(Profile.of(str(cleared.endpoint))):
        return await _run(cleared, visit, assignment, tracer)


async def _run(cleared: Clearance, visit: Visit, assignment: Assignment, tracer: Tracer) -> Conclusion:
    def on_tool(call: str, tool: str, error: bool) -> None:
        visit.run.emit(ToolCalled(visit.path, tool, error))
        with tracer.tool(ToolCall(id=call, name=tool, arguments="")) as failed:
            if error:
                failed()

    allowed, required = visit.memory.tools, assignment.labels is not None
    tools = [name for name in tools_of(visit.node) if allowed is None or name in allowed]
    writable = any(name in EDITING_TOOLS for name in tools)
    facts = {"writable": writable, "required": required, "guidance": assignment.guidance}
    prompt = f"{_templates.render('instructions', **facts)}\n\n{assignment.task}\n"
    visit.log("prompt.md", prompt)
    program = setting(visit.graph, visit.node, "worker_command")
    report = Report(on_tool)
    async with (
        visit.workspace.shell(writable) as usual,
        relaying(visit, cleared.endpoint, assignment.max_turns, tracer) as relay,
    ):
        order = Order(
            program if cleared.worker == "command" else str(cleared.program and cleared.program.resolve()),
            prompt,
            cleared.endpoint,
            f"http://127.0.0.1:{relay.port}",
            relay.token,
            tools,
            assignment.effort,
            visit.workspace.files.directory,
        )
        invocation = INVOCATIONS[cleared.worker](order)
        async with _confined(usual, cleared, relay, {PROMPT_FILE: prompt, **invocation.files}) as shell:
            seen = await _observe(shell, invocation, prompt, report, relay, visit)
        left = status_left(usual)
    if seen is None:
        if not isinstance(cause := relay.stopped.result(), OutOfTurns):
            raise cause
        notes = f"It reached its limit of {assignment.max_turns} turns (max_agent_turns)."
        return Conclusion(
            Outcome(status=Status.FAIL if required else Status.PARTIAL_SUCCESS, notes=notes), report.text
        )
    if invocation.read is None:
        report.text, report.finished = seen.output, True
    if seen.exit_code or not report.finished:
        return Conclusion(_failure(cleared, seen, report, relay), report.text)
    verdict = left or verdict_in(report.text)
    if verdict is None or not is_meant(verdict, assignment.labels):
        verdict = NO_VERDICT if required else SUCCESS
    return Conclusion(verdict, report.text)


@asynccontextmanager
async def _confined(
    shell: Shell, cleared: Clearance, relay: Relay, files: dict[str, str]
) -> AsyncIterator[Shell]:
    """The step's usual shell, with the relay in place of whatever network and services that has."""
    sandbox = shell.workspace.sandbox
    assert sandbox, "a run without a sandbox clears no program"
    readable = [*sandbox.readable, *cleared.installation]
    sandbox = replace(sandbox, network=False, services=(), relay=relay.port, readable=readable)
    with TemporaryDirectory(prefix="attractor-", ignore_cleanup_errors=True) as directory:
        for name, text in files.items():
            Path(directory, name).write_text(text, encoding="utf-8", errors="replace")
        workspace = replace(shell.workspace, sandbox=sandbox)
        if cleared.program:
            # PATH leads to a link that the sandbox may not show.
            Path(directory, "bin").mkdir()
            Path(directory, "bin", cleared.program.name).symlink_to(cleared.program.resolve())
            path = f"{workspace.environment['PATH']}:{DIRECTORY / 'bin'}"
            workspace = replace(workspace, environment={**workspace.environment, "PATH": path})
        mounts = [*shell.mounts, Mount(Path(directory), DIRECTORY, writable=True)]
        yield with_status_file(replace(shell, workspace=workspace, mounts=mounts))


async def _observe(
    shell: Shell, invocation: Invocation, prompt: str, report: Report, relay: Relay, visit: Visit
) -> Observation | None:
    """None if the relay stopped it."""
    running = asyncio.ensure_future(
        shell.run(
            invocation.argv,
            None,
            _MAX_OUTPUT_BYTES,
            variables=invocation.variables,
            stdin=prompt.encode(errors="replace"),
            split=True,
            on_end=lambda seen: visit.log("output.txt", seen.output + seen.errors),
            on_output=_line_reader(invocation, report),
        )
    )
    endings: list[asyncio.Future[Any]] = [running, relay.stopped]
    try:
        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
    finally:
        running.cancel()
        await to_the_end(asyncio.wait([running]))
    return None if relay.stopped.done() else running.result()


def _line_reader(invocation: Invocation, report: Report) -> Callable[[bytes], None] | None:
    read, pending = invocation.read, bytearray()
    if read is None:
        return None

    def take(chunk: bytes) -> None:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            line = pending + end
            pending.clear()
            try:
                event = json.loads(line)
            except (ValueError, RecursionError):
                continue
            read(event, report)
        if len(pending) < _LONGEST_LINE:
            pending.extend(rest)

    return take


def _failure(cleared: Clearance, seen: Observation, report: Report, relay: Relay) -> Outcome:
    """Raises for what is no verdict on the work."""
    if relay.outage:
        raise relay.outage
    name = "The command" if cleared.worker == "command" else cleared.worker
    said = (report.error or seen.errors.strip() or seen.output.strip())[-_LONGEST_REASON:] or "nothing"
    if seen.exit_code in _NOT_STARTED:
        raise Fault(
            f"{name} could not be started in the sandbox ({said}). "
            "Install it, with its interpreter, in a `bin` directory on PATH."
        )
    ending = f"exited with {seen.exit_code}" if seen.exit_code else "ended without a result"
    remedy = (
        f"Its last request was refused: {relay.refusal}"
        if relay.refusal
        else "See output.txt in the step's logs."
    )
    return Outcome.failure(f"{name} {ending}, and said: {said}\n{remedy}")
