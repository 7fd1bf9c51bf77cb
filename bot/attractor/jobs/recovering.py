"""Goes on with the run that an earlier try at the same job left."""

from dataclasses import replace

from attractor.record import lock
from attractor.record.journal import FILE_NAME, Journal
from attractor.record.result import Result
from attractor.runs.plan import Plan
from attractor.runs.resuming import go_on


async def recovered(plan: Plan, *params: str) -> Result | None:
    """None unless there is a run of the plan's graph in which these params are the plan's."""
    wanted = {name: plan.secrets.scrub(plan.params[name]) for name in params}
    for file in sorted(plan.directory.parent.glob(f"*/{FILE_NAME}"), reverse=True):
        journal = Journal.read(file.parent, plan.secrets)
        same = wanted.items() <= journal.params.items()
        if not same or journal.begun.fingerprint != plan.pipeline.fingerprint(plan.secrets):
            continue
        ended = journal.ended
        # One that a cap let do nothing may have been waiting for the next day's.
        if ended and (ended.state == "failed" or (ended.out_of_budget and not journal.usage.output)):
            return None
        if ended and (ended.state == "finished" or ended.out_of_budget):
            return Result.of(journal)
        with lock.holding(file.parent):
            return await go_on(replace(plan, directory=file.parent), journal, None, None, None)
    return None
