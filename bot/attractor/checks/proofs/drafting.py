"""Gives each step the checkout that its node asks for, and keeps what it changes there."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import NamedTuple

from attractor.checks.proofs.comparing import listed
from attractor.checks.proofs.lab import Lab
from attractor.checks.proofs.nodes import DRAFTING
from attractor.checks.proofs.work import CHANGE, Work
from attractor.engine.nodes import Settle, Visit
from attractor.graph import values
from attractor.graph.model import Node
from attractor.record.faults import Fault
from attractor.record.outcome import Outcome
from attractor.workspace.bench import Station
from attractor.workspace.process import to_the_end


class _View(NamedTuple):
    draft: str
    """Where its edits are kept. Empty if they are thrown away."""
    sees: tuple[str, ...]

    @classmethod
    def of(cls, visit: Visit) -> "_View":
        sees = tuple(values.names(visit.text("sees")))
        return cls(visit.text("draft") if "draft" in visit.node.attributes else "" if sees else CHANGE, sees)


def outside_the_drafts(node: Node) -> Fault:
    return Fault(
        f'"{node.id}" works on the run\'s drafts, and a branch with isolation="worktree" has only its own '
        "files. Put it after the join."
    )


class Drafting:
    """Steps that ask for the same drafts share the checkout. Others wait their turn."""

    def __init__(self, work: Work, lab: Lab, station: Station, is_first: bool = True) -> None:
        self._work = work
        self._lab = lab
        self._station = station
        self._others: dict[_View, Drafting] | None = {} if is_first else None
        """The checkouts of steps that work beside this one's."""
        self._turns = asyncio.Condition()
        self._view: _View | None = None
        self._users = 0
        self._shown = ""
        self._holds: tuple[_View, str, str] | None = None
        """The base and the tree that steps with this view left in the checkout, with ignored files."""

    def is_isolated(self, visit: Visit) -> bool:
        """Whether the step is in a branch that has a worktree of its own."""
        return visit.workspace.files.root != self._station.workspace.files.root

    async def step(self, visit: Visit, settle: Settle) -> Outcome:
        node, view = visit.node, _View.of(visit)
        if self.is_isolated(visit):
            if view != self._view and any(name in node.attributes for name in DRAFTING):
                raise outside_the_drafts(node)
            return await settle(visit)
        if self._others is not None and node.attributes.read("worktree", values.flag, False):
            if view not in self._others:
                station = self._work.bench.station(f"steps-{len(self._others)}")
                self._others[view] = Drafting(self._work, self._lab, station, is_first=False)
            other = self._others[view]
            return await other.step(replace(visit, checkout=other._station.workspace), settle)
        shares = (
            node.type == "parallel" and node.attributes.get("isolation", "").strip().lower() != "worktree"
        )
        if shares or visit.graph.child_file(node):
            # The steps inside take turns of their own.
            async with self._turn(visit, view):
                pass
            outcome = await settle(visit)
            async with self._turn(visit, view):
                return outcome
        async with self._turn(visit, view) as refused:
            outcome = await settle(visit)
        lost = f"Not kept, since git takes no files from a repository inside this one: {listed(refused)}."
        return outcome.model_copy(update={"notes": f"{outcome.notes} {lost}".strip()}) if refused else outcome

    @asynccontextmanager
    async def _turn(self, visit: Visit, view: _View) -> AsyncIterator[list[str]]:
        """Gives a list that, once the turn is over, holds the paths that could not be kept."""
        work, refused = self._work, list[str]()
        await self._lab.prepare()
        async with self._turns:
            await self._turns.wait_for(lambda: not self._users or self._view == view)
            wanted = work.ground.base, await work.stack(view.draft, *view.sees)
            if not self._users and self._holds != (view, *wanted):
                self._holds = None
                await self._station.show(*wanted)
                self._shown = wanted[1]
            self._view = view
            self._users += 1
        try:
            yield refused
        except BaseException:
            # What stopped the step counts for more than what is wrong with its changes.
            await asyncio.gather(to_the_end(self._leave(visit, view)), return_exceptions=True)
            raise
        refused += await to_the_end(self._leave(visit, view))

    async def _leave(self, visit: Visit, view: _View) -> list[str]:
        work, store = self._work, self._work.store
        async with self._turns:
            self._users -= 1
            self._turns.notify_all()
            self._holds = None
            if not view.draft:
                return []
            changes = await self._station.changes()
            tree = await store.overlay(self._shown, changes.kept)
            layer = await store.layer(await work.stack(*view.sees), tree)
            await work.keep(visit.path, view.draft, layer, sighted=bool(view.sees))
            self._holds = view, work.ground.base, tree
            return changes.refused
