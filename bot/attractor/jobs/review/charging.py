"""Counts a run that posts nothing towards its pull request's cap."""

import asyncio
from contextlib import suppress

from attractor.jobs.review.amending import amend
from attractor.jobs.review.setting import Setting
from attractor.record.faults import Fault
from attractor.record.journal import FILE_NAME, Journal
from attractor.record.result import Result
from attractor.runs.launch import begin
from attractor.runs.plan import Plan

_SECONDS_WHEN_CANCELLED = 3


async def begin_on_account(setting: Setting, plan: Plan) -> Result:
    """In a workflow, a newer push cancels the job."""
    try:
        return await begin(plan)
    except asyncio.CancelledError:
        if (plan.directory / FILE_NAME).exists():
            with suppress(TimeoutError, Fault):
                async with asyncio.timeout(_SECONDS_WHEN_CANCELLED):
                    await charge(setting, Result.of(Journal.read(plan.directory, plan.secrets)))
        raise


async def charge(setting: Setting, result: Result) -> None:
    if usd := setting.cost_of(result):
        # The job already has an ending, which this must not replace.
        with suppress(Fault):
            await amend(setting, lambda note: {"usd": round(note.usd + usd, 4)})
