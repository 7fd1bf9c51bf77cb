"""One exchange with the agent, seen through its events."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any, Literal

from attractor.agent.hooks import Halt
from attractor.agent.library import records
from attractor.agent.library.errors import BUDGET_SPENT, AgentError, error, from_fault, unstored
from attractor.agent.library.oversight import cancelled
from attractor.agent.library.records import Event, TextPart, TurnInfo, TurnResult
from attractor.agent.library.spending import Spending, snapshot
from attractor.agent.loop import Conclusion
from attractor.record import events
from attractor.record.budget import Budget, Caps
from attractor.record.faults import BudgetSpent, Fault, Outage
from attractor.record.transcript import TurnEnded

_LOG = logging.getLogger("attractor")
_PROGRESS = {
    events.Notice: "notice",
    events.Compacted: "compaction",
    events.LoopDetected: "loop_detected",
    events.Steered: "steering",
}


class Turn:
    """What the caller holds."""

    def __init__(self, course: "Course") -> None:
        self.info = course.info
        self._course = course
        self._consumed = False

    def events(self) -> AsyncIterator[Event]:
        if self._consumed:
            raise error("stream_already_consumed", "A turn's events have one reader.", "Share that iterator.")
        self._consumed = True
        return self._course.stream()

    async def cancel(self) -> None:
        """Returns when the turn has ended."""
        await self._course.cancel()


class Course:
    """A turn as it runs. Whatever happens, it ends with one `terminal`."""

    def __init__(self, info: TurnInfo, budget: records.Budget, watched: bool) -> None:
        self.info = info
        self._spending = Spending()
        self.budget = Budget(Caps(**asdict(budget)), self._spending)
        self._queue: asyncio.Queue[Event] | None = asyncio.Queue() if watched else None
        self._sequence = 0
        self._text: list[str] = []
        self._cancelled = False
        self._work: asyncio.Task[Conclusion] | None = None

    def begin(self, work: Callable[[], Awaitable[Conclusion]], commit: Callable[[TurnEnded], None]) -> None:
        self.ended = asyncio.create_task(self._run(work, commit))

    async def cancel(self) -> None:
        if not self._cancelled:
            self._cancelled = True
            if self._work:
                self._work.cancel()
        await asyncio.wait([self.ended])

    async def bounded(self, work: Coroutine[Any, Any, Conclusion]) -> Conclusion:
        """Only this part is cancelled or timed, so that what surrounds it always cleans up."""
        self._work = task = asyncio.create_task(work)
        if self._cancelled:
            task.cancel()
        await asyncio.wait([task], timeout=self.budget.seconds_left)
        if task.done():
            return task.result()
        task.cancel()
        await asyncio.wait([task])
        raise self.budget.out_of_time()

    def emit(self, kind: str, payload: object) -> None:
        self._sequence += 1
        if self._queue:
            session_id, turn_id, now = self.info.session_id, self.info.turn_id, datetime.now(UTC)
            self._queue.put_nowait(
                Event("turn-events/1", session_id, turn_id, self._sequence, kind, payload, now)
            )

    def tell(self, text: str) -> None:
        self._text.append(text)
        self.emit("output_delta", records.OutputDelta([TextPart(text)]))

    def hear(self, event: events.Event) -> None:
        if isinstance(event, events.ModelReplied):
            if event.reasoning:
                self.emit("reasoning_delta", records.ReasoningDelta(event.reasoning))
                self.emit("reasoning_final", records.ReasoningFinal(event.reasoning))
            self._tell_usage()
        elif kind := _PROGRESS.get(type(event)):
            facts = {name: value for name, value in vars(event).items() if name != "path"}
            self.emit("progress", records.Progress({"kind": kind, **facts}))

    async def stream(self) -> AsyncIterator[Event]:
        while self._queue:
            yield (event := await self._queue.get())
            if event.type == "terminal":
                return

    def _tell_usage(self) -> None:
        if self._spending.by_model:
            self.emit("usage", records.UsageEvent(snapshot(self._spending.by_model)))

    async def _run(
        self, work: Callable[[], Awaitable[Conclusion]], commit: Callable[[TurnEnded], None]
    ) -> TurnResult:
        try:
            failure = _failure_in(await work())
        except asyncio.CancelledError:
            failure = cancelled()
        except Exception as cause:
            failure = _error_for(cause)
        ended = self._ending(cancelled() if self._cancelled else failure)
        try:
            commit(ended)
        except OSError as cause:
            ended = self._ending(unstored(cause))
        self._tell_usage()
        self.emit("terminal", result := result_of(ended))
        return result

    def _ending(self, failure: AgentError | None) -> TurnEnded:
        state: Literal["success", "failure", "cancelled"] = (
            "success" if failure is None else "cancelled" if "cancelled" in failure.code else "failure"
        )
        facts = asdict(failure) if failure else None
        return TurnEnded(state=state, text="".join(self._text), error=facts, usage=self._spending.by_model)


def result_of(ended: TurnEnded) -> TurnResult:
    failure = AgentError(**ended.error) if ended.error else None
    usage = snapshot(ended.usage) if ended.usage else None
    return TurnResult(ended.state, [TextPart(ended.text)] if ended.text else [], failure, usage)


def _failure_in(conclusion: Conclusion) -> AgentError | None:
    if conclusion.outcome.status.passed:
        return None
    code = "context_exceeded" if conclusion.context_full else "provider_failed"
    return from_fault(code, conclusion.outcome.notes, "Reword the request, or use another model.")


def _error_for(cause: Exception) -> AgentError:
    match cause:
        case (AgentError() as reason) | Halt(reason=AgentError() as reason):
            return reason
        case BudgetSpent():
            remedy = "Start another turn to go on. TurnInput(budget=Budget(...)) sets its caps."
            return error(BUDGET_SPENT, f"{str(cause).rpartition('. ')[0]}.", remedy)
        case Fault():
            return from_fault("provider_failed", cause, "Try again.", retryable=isinstance(cause, Outage))
    _LOG.error("A turn failed.", exc_info=cause)
    return error(
        "internal_failed", f"The turn failed with {cause!r}.", "The attractor logger has the details."
    )
