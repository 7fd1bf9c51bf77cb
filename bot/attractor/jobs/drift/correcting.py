"""With `drift.fix`, starts the issue lane on the tracking issue, as `/attractor fix` would."""

from attractor.checks.drift.ledger import Ledger
from attractor.github.api import Api
from attractor.jobs.job import Report, Runner
from attractor.jobs.lane.setting import Setting
from attractor.jobs.lane.thread import Thread
from attractor.jobs.lane.unasked import begin_unasked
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

    def owed(thread: Thread) -> str | None:
        return None if thread.pull and thread.pull.state == "open" else key

    return await begin_unasked("drift-fix", number, number, setting, owed)
