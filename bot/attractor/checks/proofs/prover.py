"""Runs the steps and tools that `nodes` declares, on one run's work."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from attractor.agent.tool import Desk
from attractor.checks.drift.corrections import documents
from attractor.checks.proofs.arguments import DefineDone, RaiseObjection
from attractor.checks.proofs.briefing import briefing
from attractor.checks.proofs.cheating import cheat
from attractor.checks.proofs.definition import approve, approved, define_done
from attractor.checks.proofs.drafting import Drafting, outside_the_drafts
from attractor.checks.proofs.green import green, regression
from attractor.checks.proofs.inquiry import Inquiry
from attractor.checks.proofs.lab import Lab
from attractor.checks.proofs.objections import noting_the_verdict, objections, raise_objection
from attractor.checks.proofs.offering import deliver, offer, report
from attractor.checks.proofs.ready import ready
from attractor.checks.proofs.red import red
from attractor.checks.proofs.syncing import catch_up, sync
from attractor.checks.proofs.work import CHANGE, Work
from attractor.engine.nodes import Settle, Visit
from attractor.record.faults import Fault
from attractor.record.outcome import Outcome, Status
from attractor.workspace.bench import Station, Unfit

_Handler = Callable[[Inquiry], Awaitable[Outcome]]


async def _criteria(inquiry: Inquiry) -> Outcome:
    if (criteria := inquiry.work.criteria) is None:
        raise Fault("This pipeline works from acceptance criteria. Give them with --param criteria=@FILE.")
    return Outcome(status=Status.SUCCESS, notes=f"The criteria are pinned as {criteria.digest[:12]}.")


_HANDLERS: Mapping[str, _Handler] = {
    "check.criteria": _criteria,
    "check.ready": ready,
    "check.red": red,
    "check.green": green,
    "check.cheat": cheat,
    "check.objections": objections,
    "check.regression": regression,
    "check.approved": approved,
    "check.documents": documents,
    "work.approve": approve,
    "work.sync": sync,
    "work.offer": offer,
    "work.report": report,
}
_MOST_CATCHING_UP = 3


async def _kept(step: Awaitable[Outcome]) -> Outcome:
    try:
        return await step
    except Unfit as unfit:
        return Outcome.failure(f"Its changes were not kept. {unfit}")


class Prover:
    def __init__(self, work: Work, station: Station) -> None:
        """`station` is the checkout in which steps work."""
        self._work, self._lab = work, Lab(work)
        self._drafts = Drafting(work, self._lab, station)
        self._restoring = asyncio.Lock()
        self._restored = False

    async def handle(self, visit: Visit) -> Outcome:
        inquiry = Inquiry(*await self._at_work(), visit)
        if self._drafts.is_isolated(visit):
            raise outside_the_drafts(visit.node)
        return await _kept(_HANDLERS[visit.node.type](inquiry))

    async def define(self, call: DefineDone, desk: Desk) -> str:
        return await define_done((await self._at_work())[0], call, desk)

    async def object_to(self, call: RaiseObjection, desk: Desk) -> str:
        return await raise_objection(*await self._at_work(), call, desk)

    async def value(self, name: str, visit: Visit) -> str:
        return await briefing(name, *await self._at_work(), visit)

    async def in_checkout(self, visit: Visit, settle: Settle) -> Outcome:
        """Runs a step that needs the checkout."""
        await self._at_work()
        return noting_the_verdict(visit, await _kept(self._drafts.step(visit, settle)))

    async def deliver_the_rest(self) -> None:
        """For a pipeline that has no `work.offer` of its own."""
        work, _ = await self._at_work()
        if not await work.layer(CHANGE):
            return
        for _ in range(_MOST_CATCHING_UP):
            if await deliver(work, "", "all", ""):
                return
            await catch_up(work, "", await work.destination.look(work.ground))
        raise Fault("The branch keeps moving, so the work could not be added to it.")

    async def _at_work(self) -> tuple[Work, Lab]:
        work, lab = self._work, self._lab
        async with self._restoring:
            if not self._restored:
                await work.restore()
                if work.dossier.ground is None:
                    await catch_up(work, "", work.place)
                self._restored = True
        return work, lab
