"""The node types, tools and prompt variables of a run that changes code."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial

from attractor.agent.tool import AnyTool, Desk, Tool
from attractor.checks.proofs import briefing, drafting
from attractor.checks.proofs.cheating import cheat
from attractor.checks.proofs.definition import DefineDone, approve, approved, define_done
from attractor.checks.proofs.drafting import Drafting, outside_the_drafts
from attractor.checks.proofs.green import green, regression
from attractor.checks.proofs.inquiry import Inquiry
from attractor.checks.proofs.lab import Lab
from attractor.checks.proofs.objections import RaiseObjection, noting_the_verdict, objections, raise_objection
from attractor.checks.proofs.offering import ONLY, deliver, offer, report
from attractor.checks.proofs.ready import ready
from attractor.checks.proofs.red import red
from attractor.checks.proofs.syncing import catch_up, sync
from attractor.checks.proofs.work import CHANGE, Work
from attractor.engine.nodes import NodeType, Settle, Visit
from attractor.graph import values
from attractor.graph.model import Node
from attractor.record.faults import Fault
from attractor.record.outcome import Outcome, Status
from attractor.record.work import Check
from attractor.workspace.bench import Station, Unfit

_Handler = Callable[[Inquiry], Awaitable[Outcome]]


async def _criteria(inquiry: Inquiry) -> Outcome:
    if (criteria := inquiry.work.criteria) is None:
        raise Fault("This pipeline works from acceptance criteria. Give them with --param criteria=@FILE.")
    return Outcome(status=Status.SUCCESS, notes=f"The criteria are pinned as {criteria.digest[:12]}.")


_TYPES: Mapping[str, tuple[_Handler, Mapping[str, values.Reader]]] = {
    "check.criteria": (_criteria, {}),
    "check.ready": (ready, {}),
    "check.red": (red, {"given": values.flag}),
    "check.green": (green, {}),
    "check.cheat": (cheat, {"max_refusals": values.count}),
    "check.objections": (objections, {}),
    "check.regression": (regression, {}),
    "check.approved": (approved, {}),
    "work.approve": (approve, {}),
    "work.sync": (sync, {}),
    "work.offer": (offer, {"only": ONLY, "title": str}),
    "work.report": (report, {"ending": str}),
}
_PROOFS: Mapping[str, Check] = {"check.red": "red", "check.cheat": "cheat", "check.objections": "critic"}
_STEERING = ("check.criteria", "check.approved", "work.approve", "work.sync")
_MOST_CATCHING_UP = 3


def needs_a_bench(node: Node) -> bool:
    return node.type in _TYPES or any(name in node.attributes for name in drafting.ATTRIBUTES)


def checks_among(nodes: Iterable[Node]) -> set[Check]:
    return {_PROOFS[node.type] for node in nodes if node.type in _PROOFS}


async def _kept(step: Awaitable[Outcome]) -> Outcome:
    try:
        return await step
    except Unfit as unfit:
        return Outcome.failure(f"Its changes were not kept. {unfit}")


class Proofs:
    """It describes its node types at once, and can run them when it has been given the work."""

    def __init__(self) -> None:
        self._opened: tuple[Work, Lab, Drafting] | None = None
        self._restoring = asyncio.Lock()
        self._restored = False

    def open(self, work: Work, station: Station) -> None:
        """`station` is the checkout in which steps work."""
        lab = Lab(work)
        self._opened = work, lab, Drafting(work, lab, station)

    @property
    def node_types(self) -> list[NodeType]:
        return [
            NodeType(
                name,
                partial(self._handle, handler),
                attributes,
                name.startswith("check."),
                routing=name in _STEERING,
            )
            for name, (handler, attributes) in _TYPES.items()
        ]

    @property
    def tools(self) -> list[AnyTool]:
        async def define(call: DefineDone, desk: Desk) -> str:
            return await define_done((await self._at_work())[0], call, desk)

        async def object_to(call: RaiseObjection, desk: Desk) -> str:
            return await raise_objection(*await self._at_work(), call, desk)

        return [
            Tool("define_done", DefineDone, define, ordered=True),
            Tool("raise_objection", RaiseObjection, object_to, "run"),
        ]

    @property
    def variables(self) -> dict[str, Callable[[Visit], Awaitable[str]]]:
        async def value(name: str, visit: Visit) -> str:
            return await briefing.briefing(name, *await self._at_work(), visit)

        return {f"work.{name}": partial(value, name) for name in briefing.NAMES}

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

    async def _handle(self, handler: _Handler, visit: Visit) -> Outcome:
        inquiry = Inquiry(*await self._at_work(), visit)
        if self._drafts.is_isolated(visit):
            raise outside_the_drafts(visit.node)
        return await _kept(handler(inquiry))

    @property
    def _drafts(self) -> Drafting:
        assert self._opened
        return self._opened[2]

    async def _at_work(self) -> tuple[Work, Lab]:
        if self._opened is None:
            raise Fault('This run has no drafts of a change. Give the graph a node with type="check.ready".')
        work, lab, _ = self._opened
        async with self._restoring:
            if not self._restored:
                await work.restore()
                if work.dossier.ground is None:
                    await catch_up(work, "", work.place)
                self._restored = True
        return work, lab
