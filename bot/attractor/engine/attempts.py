"""Runs one visit to a node: its retries and its timeout."""

import asyncio
import random
from itertools import count

from attractor.engine.context import updates_of
from attractor.engine.nodes import Visit
from attractor.engine.routing import asks_for_retry
from attractor.graph import values
from attractor.record.events import StepRetrying
from attractor.record.faults import Fault, Outage
from attractor.record.outcome import Outcome, Status

_FIRST_DELAY = 0.2
_LONGEST_DELAY = 60.0


async def settle(visit: Visit) -> Outcome:
    attributes = visit.node.attributes
    if visit.node.absent_files:
        raise Fault(
            f'"{visit.node.id}" needs the file {visit.node.absent_files[0]}, which is absent. Add it.'
        )
    seconds = attributes.read("timeout", values.duration, 0.0)
    if not seconds:
        return await _with_retries(visit)
    try:
        async with asyncio.timeout(seconds):
            return await _with_retries(visit)
    except TimeoutError:
        reason = f"It timed out after {seconds:g} s."
        # A timeout is no verdict, and a partial success would meet the gate.
        is_gate = attributes.read("goal_gate", values.flag, False)
        return Outcome.failure(reason) if is_gate else _given_up(visit, reason)


async def _with_retries(visit: Visit) -> Outcome:
    node_type = visit.run.node_types[visit.node.type]
    default = visit.graph.attributes.read("default_max_retries", values.count, 0)
    retries = 0 if node_type.routing else visit.node.attributes.read("max_retries", values.count, default)
    attempts = count(1)
    while True:
        attempt = next(attempts)
        try:
            outcome = await node_type.handle(visit)
        except Outage as outage:
            if attempt > retries:
                raise
            outcome = Outcome(status=Status.RETRY, notes=str(outage))
        except Fault:
            raise
        except OSError as error:
            raise Fault(f'"{visit.node.id}" could not go on: {error}. Fix that, and try again.') from error
        except Exception as error:
            return Outcome.failure(f"{type(error).__name__}: {error}")
        if outcome.status is not Status.RETRY:
            return outcome
        if attempt > retries:
            break
        delay = min(_FIRST_DELAY * 2 ** min(attempt - 1, 10), _LONGEST_DELAY) * random.uniform(0.5, 1.5)
        visit.run.emit(StepRetrying(visit.path, attempt + 1, delay, outcome.notes))
        await asyncio.sleep(delay)
    if asks_for_retry(visit.graph, visit.node, outcome, {**visit.context, **updates_of(outcome)}):
        return outcome
    given_up = _given_up(visit, f"It asked for a retry, and had none left. {outcome.notes}".strip())
    return outcome.model_copy(update={"status": given_up.status, "notes": given_up.notes})


def _given_up(visit: Visit, reason: str) -> Outcome:
    partial = visit.node.attributes.read("allow_partial", values.flag, False)
    return Outcome(status=Status.PARTIAL_SUCCESS if partial else Status.FAIL, notes=reason)
