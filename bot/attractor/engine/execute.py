"""Takes a run from wherever its journal stands to a result."""

import asyncio

from pydantic import JsonValue

from attractor.engine.nodes import Run
from attractor.engine.walk import Walk
from attractor.graph.model import Graph
from attractor.record.events import RunStarted
from attractor.record.faults import Fault
from attractor.record.journal import Ended, State
from attractor.record.outcome import Status
from attractor.record.result import Result


async def execute(graph: Graph, run: Run) -> Result:
    """The graph must have passed lint without errors."""
    begun = run.journal.begun
    context: dict[str, JsonValue] = {f"graph.{key}": value for key, value in graph.attributes.items()}
    context.update(begun.params, iteration=0)
    run.emit(RunStarted(begun.pipeline))
    try:
        async with asyncio.timeout(run.budget.seconds_left):
            outcome = await Walk(run, graph, context).go(graph.of_type("start")[0].id)
    except TimeoutError:
        return _stop(run, run.budget.out_of_time())
    except Fault as fault:
        return _stop(run, fault)
    except asyncio.CancelledError:
        _stop(run, Fault("The run was interrupted."))
        raise
    return _end(run, "finished" if outcome.status.passed else "failed", outcome.status, outcome.notes)


def _stop(run: Run, fault: Fault) -> Result:
    return _end(run, "stopped", Status.FAIL, str(fault), fault)


def _end(run: Run, state: State, status: Status, reason: str, fault: Fault | None = None) -> Result:
    ended = run.journal.append(Ended(state=state, status=status, reason=reason, at=run.journal.seconds))
    run.emit(ended)
    return Result.of(run.journal, ended, fault)
