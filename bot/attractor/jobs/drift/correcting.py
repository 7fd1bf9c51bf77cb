"""With `drift.fix`, starts the issue lane on the tracking issue, as `/attractor fix` would."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from attractor.checks.drift.ledger import Ledger
from attractor.github.api import Api
from attractor.jobs.job import Report, Runner
from attractor.jobs.lane.claim import Order, Ticket
from attractor.jobs.lane.lease import Lease, LeaseLost
from attractor.jobs.lane.setting import Setting
from attractor.jobs.lane.thread import Thread
from attractor.jobs.lane.turn import Turn
from attractor.record.faults import Fault
from attractor.record.proposals import stable_id


async def correct(number: int, ledger: Ledger, runner: Runner, api: Api) -> Report | None:
    """Once for each set of findings, and never beside an open run or pull request."""
    try:
        # A new setting gives the corrections a time cap of their own.
        return await _correct(number, ledger, await Setting.of(runner, api))
    except Fault as fault:
        return Report("failed", f"The documents were not corrected. {fault}", ok=False)


async def _correct(number: int, ledger: Ledger, setting: Setting) -> Report | None:
    key = f"drift-{stable_id(*sorted(finding.id for finding in ledger.open))}"
    lease = Lease(setting.origin, number, setting.runner)
    await lease.look()
    if not await lease.take():
        return None
    report = None
    try:
        thread, ticket = await Thread.read(number, setting), lease.claim.ticket
        turn = Turn(setting, thread, lease)
        if ticket:
            report = await turn.take([])  # what a job that died left due
        elif not thread.latest("notice", key=key) and not (thread.pull and thread.pull.state == "open"):
            order = Order(id=key, by=await setting.api.login(), at=datetime.now(UTC))
            report = await turn.begin(Ticket(pipeline="drift-fix", subject=number, order=order))
    except LeaseLost:
        return None
    except BaseException:
        with suppress(Fault):
            await lease.release(remembered=False)
        raise
    await lease.release(remembered=(thread.consumed | turn.voice.remembered).covers(lease.claim.consumed))
    return report and replace(report, unsaid=tuple(turn.voice.unsaid))
