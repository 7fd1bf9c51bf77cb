"""Takes a run from wherever its journal stands to a result."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from attractor.engine.memory import Memory
from attractor.engine.nodes import Descent, Run
from attractor.engine.walk import Walk
from attractor.graph.model import Graph
from attractor.record import halt
from attractor.record.checkpoint import write_checkpoint
from attractor.record.entries import Ended, State
from attractor.record.events import RunStarted
from attractor.record.faults import BudgetSpent, Fault
from attractor.record.outcome import Outcome, Status
from attractor.record.questions import Waiting
from attractor.record.result import Result


async def execute(
    graph: Graph, run: Run, conclude: Callable[[bool], Awaitable[None]] | None = None
) -> Result:
    """The graph must have passed lint. Before the run ends or waits, `conclude` is told if it passed."""
    journal = run.journal
    memory = Memory.beginning(graph, journal.params, journal.choices.foreign)
    if run.workspace:
        memory.directory = str(run.workspace.files.directory)
    halt.withdraw(journal.directory)
    run.emit(RunStarted(journal.begun.pipeline, journal.directory))
    ending: Outcome | Fault
    try:
        try:
            ending = await _in_time(Walk(run, graph, memory, Descent("", workspace=run.workspace)), run)
        except Waiting as waiting:
            ending = waiting
        if conclude:
            await conclude(isinstance(ending, Outcome) and ending.status.passed)
    except Fault as fault:
        ending = fault
    except asyncio.CancelledError:
        _end(run, Fault("The run was interrupted."), memory)
        raise
    _end(run, ending, memory)
    return replace(
        Result.of(journal), context=memory.context, fault=ending if isinstance(ending, Fault) else None
    )


async def _in_time(walk: Walk, run: Run) -> Outcome:
    """The deadline moves on while a person is being asked, and someone may ask for a halt, so it polls."""
    loop = asyncio.get_running_loop()
    timer: asyncio.Handle | None = None
    asked: halt.Halt | None = None

    def look() -> None:
        nonlocal timer, asked
        asked = halt.asked(run.journal.directory)
        if not asked and (left := run.budget.seconds_left) > 0:
            timer = loop.call_later(min(left, halt.POLL_SECONDS), look)
        else:
            limit.reschedule(loop.time())

    try:
        async with asyncio.timeout(None) as limit:
            look()
            try:
                return await walk.go()
            finally:
                if timer:
                    timer.cancel()
    except TimeoutError:
        raise (halt.Halted(asked) if asked else run.budget.out_of_time()) from None


def ended_by(ending: Outcome | Fault, at: float) -> Ended:
    if isinstance(ending, Outcome):
        state: State = "finished" if ending.status.passed else "failed"
        return Ended(state=state, status=ending.status, reason=ending.notes, at=at)
    if isinstance(ending, Waiting):
        questions = tuple(question.id for question in ending.questions)
        return Ended(state="waiting", status=Status.RETRY, reason=str(ending), at=at, questions=questions)
    if isinstance(ending, halt.Halted):
        state = "failed" if ending.how == "cancelled" else "stopped"
        return Ended(state=state, status=Status.FAIL, reason=str(ending), at=at, halted=ending.how)
    spent = isinstance(ending, BudgetSpent)
    return Ended(state="stopped", status=Status.FAIL, reason=str(ending), at=at, out_of_budget=spent)


def _end(run: Run, ending: Outcome | Fault, memory: Memory) -> None:
    ended = run.journal.append(ended_by(ending, run.journal.seconds))
    write_checkpoint(run.journal, ended, memory.context)
    run.emit(ended)
