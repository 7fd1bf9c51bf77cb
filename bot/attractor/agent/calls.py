"""Runs the calls of one reply. However that goes, each call gets a result, as the providers demand."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from attractor.agent.ending import went_wrong
from attractor.agent.hooks import Halt
from attractor.agent.task import Task
from attractor.agent.tool import Answer, Desk, ToolError
from attractor.agent.truncation import keeper, shown
from attractor.record.events import ToolCalled
from attractor.record.faults import Fault
from attractor.record.outcome import Outcome
from attractor.record.transcript import Conversation, ToolCall, ToolResult

_LOG = logging.getLogger("attractor")
_AT_ONCE = 8
NOT_RUN = "Not run."
INTERRUPTED = "The work was stopped during this call. It may or may not have had its effect."
_UNRECORDED = "Not recorded, because another call failed. Look at it, then report again."


class Calls:
    def __init__(self, task: Task, desk: Desk, conversation: Conversation) -> None:
        self._task = task
        self._desk = desk
        self._conversation = conversation
        self._tools = {tool.name: tool for tool in (*task.unlisted, *task.tools)}
        self._places = asyncio.Semaphore(_AT_ONCE)

    def skip(self, calls: Sequence[ToolCall]) -> None:
        self._record(calls, [ToolError(NOT_RUN)] * len(calls))

    async def run(self, calls: Sequence[ToolCall]) -> list[Answer]:
        answers: list[Answer] = [ToolError(NOT_RUN)] * len(calls)

        async def answer(number: int) -> None:
            async with self._places:
                answers[number] = ToolError(INTERRUPTED)
                try:
                    answers[number] = await self._answer(calls[number])
                except Halt as halt:
                    answers[number] = halt.answer
                    raise

        try:
            for _, batch in groupby(
                range(len(calls)), key=lambda number: self._kind(calls[number]) or number
            ):
                async with asyncio.TaskGroup() as together:
                    for number in batch:
                        together.create_task(answer(number))
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        finally:
            self._record(calls, answers)
        return answers

    def _kind(self, call: ToolCall) -> str:
        """Neighbours of one kind run together. A call of no kind runs alone, in its place."""
        tool = self._tools.get(call.name)
        if tool is None or tool.power != "read" or tool.ordered or self._task.overseer.ordered:
            return ""
        return "delegate" if tool.name == "delegate" else "read"

    async def _answer(self, call: ToolCall) -> Answer:
        task, desk = self._task, self._desk
        with task.tracer.tool(call) as failed:
            answer = await task.overseer.around(call, desk, partial(self._call, call))
            if error := isinstance(answer, ToolError):
                failed()
        output = "" if isinstance(answer, Outcome) else desk.secrets.redact(str(answer))
        task.emit(ToolCalled(desk.step, call.name, error, output))
        return answer

    async def _call(self, call: ToolCall, desk: Desk) -> Answer:
        if call.name not in self._tools:
            names = ", ".join(tool.name for tool in self._task.tools)
            return ToolError(f"There is no tool {call.name}. The tools are {names or 'none'}.")
        try:
            return await self._tools[call.name].call(call.arguments, desk)
        except ToolError as error:
            return error
        except Fault:
            raise
        except Exception as error:
            _LOG.debug("The tool %s raised an error.", call.name, exc_info=True)
            return ToolError(f"{call.name} failed with {type(error).__name__}: {error}")

    def _record(self, calls: Sequence[ToolCall], answers: Sequence[Answer]) -> None:
        for call, answer in zip(calls, answers, strict=True):
            if isinstance(answer, Outcome):
                text = _UNRECORDED if went_wrong(answers) else "Recorded."
            else:
                # A caller's tool can return a lone surrogate, which no request can carry.
                text = self._desk.secrets.redact(str(answer)).encode(errors="replace").decode()
                if most := self._task.result_bytes:
                    text = shown(text, call.name, most, keeper(self._desk.shell))
            self._conversation.add(
                ToolResult(call_id=call.id, text=text, error=isinstance(answer, ToolError))
            )
