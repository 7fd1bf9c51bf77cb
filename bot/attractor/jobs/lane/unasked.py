"""Begins a run that the settings ask for, with no label or command."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from attractor.jobs.job import Report
from attractor.jobs.lane.claim import Order, Ticket
from attractor.jobs.lane.lease import Lease, LeaseLost
from attractor.jobs.lane.setting import Setting
from attractor.jobs.lane.thread import Thread
from attractor.jobs.lane.turn import Turn
from attractor.record.faults import Fault


async def begin_unasked(
    pipeline: str, subject: int, home: int, setting: Setting, owed: Callable[[Thread], str | None]
) -> Report | None:
    """`home` is the number of the subject's thread. `owed` is asked under the lease, and gives the key of
    the notice that is owed, if one is. None if nothing was done, as beside an open run."""
    lease = Lease(setting.origin, home, setting.runner)
    await lease.look()
    if not await lease.take():
        return None
    report = None
    try:
        thread, ticket = await Thread.read(subject, setting), lease.claim.ticket
        turn = Turn(setting, thread, lease)
        if ticket:
            report = await turn.take([])  # what a job that died left due
        elif (key := owed(thread)) and not thread.latest("notice", key=key):
            order = Order(id=key, by=await setting.api.login(), at=datetime.now(UTC))
            report = await turn.begin(Ticket(pipeline=pipeline, subject=subject, order=order))
    except LeaseLost:
        return None
    except BaseException:
        with suppress(Fault):
            await lease.release(remembered=False)
        raise
    await lease.release(remembered=(thread.consumed | turn.voice.remembered).covers(lease.claim.consumed))
    return report and replace(report, unsaid=tuple(turn.voice.unsaid))
