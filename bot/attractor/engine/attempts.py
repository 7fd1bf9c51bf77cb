"""Runs one visit to a node: its retries, its timeout and the file that it must write."""

import asyncio
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count

from attractor.engine.memory import updates_of
from attractor.engine.nodes import Visit
from attractor.engine.routing import asks_for_retry
from attractor.graph import values
from attractor.record.artifacts import write_whole
from attractor.record.events import StepRetrying
from attractor.record.faults import Fault, Outage
from attractor.record.outcome import NO_VERDICT, Outcome, Status
from attractor.workspace.files import FileRefused

_FIRST_DELAY = 0.2
_LONGEST_DELAY = 60.0


async def settle(visit: Visit) -> Outcome:
    attributes = visit.node.attributes
    if visit.node.absent_files and not visit.run.simulated:
        raise Fault(
            f'"{visit.node.id}" needs the file {visit.node.absent_files[0]}, which is absent. Add it.'
        )
    promised = visit.text("must_write") if "must_write" in attributes and not visit.run.simulated else ""
    before = promised and _stamp_at_first_entry(visit, promised)

    def missed() -> str:
        return promised and _missed(visit, promised, before)

    seconds = attributes.read("timeout", values.duration, 0.0)
    if not seconds or visit.node.type == "wait.human":  # a gate has its own way to time out
        return await _with_retries(visit, missed)
    try:
        async with asyncio.timeout(seconds):
            return await _with_retries(visit, missed)
    except TimeoutError:
        reason = f"It timed out after {seconds:g} s. To allow more, raise its `timeout`."
        return _given_up(visit, reason, not missed(), verdict=False)


async def _with_retries(visit: Visit, missed: Callable[[], str]) -> Outcome:
    attributes, node_type = visit.node.attributes, visit.run.node_types[visit.node.type]
    default = visit.graph.attributes.read("default_max_retries", values.count, 0)
    retries = 0 if node_type.routing else attributes.read("max_retries", values.count, default)
    for attempt in count(1):
        outcome = await _attempt(visit, last=attempt > retries)
        if miss := outcome.status.passed and missed():
            outcome = outcome.model_copy(update={"status": Status.RETRY, "notes": miss})
        if attempt > 1:
            tries = {f"internal.retry_count.{visit.node.id}": attempt - 1}
            outcome = outcome.model_copy(update={"context_updates": {**outcome.context_updates, **tries}})
        if outcome.status is not Status.RETRY:
            return outcome
        if attempt > retries:
            break
        delay = min(_FIRST_DELAY * 2 ** min(attempt - 1, 10), _LONGEST_DELAY) * random.uniform(0.5, 1.5)
        visit.run.emit(
            StepRetrying(visit.path, attempt + 1, delay, visit.run.journal.secrets.redact(outcome.notes))
        )
        visit = replace(visit, setback=outcome.notes, misses=visit.misses + bool(miss))
        await asyncio.sleep(delay)
    if asks_for_retry(visit.graph, visit.node, outcome, {**visit.context, **updates_of(outcome)}):
        return outcome
    reason = miss or f"It asked for a retry, and had none left. {outcome.notes}".strip()
    given_up = _given_up(visit, reason, not missed(), verdict=outcome.notes != NO_VERDICT.notes)
    return outcome.model_copy(update={"status": given_up.status, "notes": given_up.notes})


async def _attempt(visit: Visit, last: bool) -> Outcome:
    try:
        outcome = await visit.run.node_types[visit.node.type].handle(visit)
    except Outage as outage:
        if last:
            raise
        return Outcome(status=Status.RETRY, notes=str(outage))
    except Fault:
        raise
    except OSError as error:
        if isinstance(error, ConnectionError | TimeoutError) and not last:
            return Outcome(status=Status.RETRY, notes=f"{type(error).__name__}: {error}")
        raise Fault(f'"{visit.node.id}" could not go on: {error}. Fix that, and try again.') from error
    except Exception as error:
        return Outcome.failure(f"{type(error).__name__}: {error}")
    if outcome.status is Status.SKIPPED and visit.node.attributes.read("auto_status", values.flag, False):
        return outcome if visit.node.is_goal_gate else outcome.model_copy(update={"status": Status.SUCCESS})
    return outcome


def _stamp_at_first_entry(visit: Visit, name: str) -> str:
    """A child graph may have written the file before a resume, in a step that won't run again."""
    kept = visit.run.journal.step_directory(visit.path) / "must_write.stamp"
    if not visit.graph.child_file(visit.node) or not kept.exists():
        write_whole(kept, repr(visit.workspace.files.stamp(name)))
    return kept.read_text()


def _missed(visit: Visit, name: str, before: str) -> str:
    """Why the file doesn't count as written in this visit. Empty if it does."""
    files = visit.workspace.files
    stamp = files.stamp(name)
    if stamp is None or repr(stamp) == before:
        return f"It must write {name}, and did not."
    with suppress(FileRefused):  # too large to read, so not empty
        if not files.read(name).strip():
            return f"It must write {name}, and left it empty."
    return ""


def _given_up(visit: Visit, reason: str, wrote: bool, verdict: bool) -> Outcome:
    """A partial success meets a goal gate, which only a verdict may do."""
    allowed = visit.node.attributes.read("allow_partial", values.flag, False)
    partial = allowed and wrote and (verdict or not visit.node.is_goal_gate)
    return Outcome(status=Status.PARTIAL_SUCCESS if partial else Status.FAIL, notes=reason)
