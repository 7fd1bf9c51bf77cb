"""Declares the node types, tools and prompt variables of a run that changes code.

Every run and `lint` import this, so what runs them is in `prover`, which only such a run loads.
"""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from attractor.agent.tool import AnyTool, Desk, Tool
from attractor.checks.proofs.arguments import DefineDone, RaiseObjection
from attractor.engine.nodes import NodeType, Visit
from attractor.graph import values
from attractor.graph.model import Node
from attractor.record.faults import Fault
from attractor.record.outcome import Outcome
from attractor.record.work import Check

if TYPE_CHECKING:
    from attractor.checks.proofs.prover import Prover

DRAFTING: dict[str, values.Reader] = {"draft": str, "sees": values.names}
"""The attributes with which a model's or a command's node names its drafts."""
ONLY = values.one_of("test")

_TYPES: Mapping[str, Mapping[str, values.Reader]] = {
    "check.criteria": {},
    "check.ready": {},
    "check.red": {"given": values.flag},
    "check.green": {},
    "check.cheat": {"max_refusals": values.count},
    "check.objections": {},
    "check.regression": {},
    "check.approved": {},
    "check.documents": {},
    "work.approve": {},
    "work.sync": {},
    "work.offer": {"only": ONLY, "title": str},
    "work.report": {"ending": str},
}
_PROOFS: Mapping[str, Check] = {
    "check.red": "red",
    "check.cheat": "cheat",
    "check.objections": "critic",
    "check.documents": "documents",
}
_STEERING = ("check.criteria", "check.approved", "work.approve", "work.sync")
_VARIABLES = (
    "issue",
    "remarks",
    "criteria",
    "revisions",
    "suite",
    "run",
    "definition",
    "so_far",
    "tests",
    "change",
    "feedback",
)


def needs_a_bench(node: Node) -> bool:
    return node.type in _TYPES or any(name in node.attributes for name in DRAFTING)


def checks_among(nodes: Iterable[Node]) -> set[Check]:
    return {_PROOFS[node.type] for node in nodes if node.type in _PROOFS}


class Proofs:
    """It describes its node types at once, and can run them when it has a prover."""

    def __init__(self) -> None:
        self._prover: Prover | None = None

    @property
    def prover(self) -> "Prover":
        if self._prover is None:
            raise Fault('This run has no drafts of a change. Give the graph a node with type="check.ready".')
        return self._prover

    def open(self, prover: "Prover") -> None:
        self._prover = prover

    @property
    def node_types(self) -> list[NodeType]:
        return [
            NodeType(name, self._handle, attributes, name.startswith("check."), routing=name in _STEERING)
            for name, attributes in _TYPES.items()
        ]

    @property
    def tools(self) -> list[AnyTool]:
        return [
            Tool("define_done", DefineDone, self._define, ordered=True),
            Tool("raise_objection", RaiseObjection, self._object_to, "run"),
        ]

    @property
    def variables(self) -> dict[str, Callable[[Visit], Awaitable[str]]]:
        return {f"work.{name}": partial(self._value, name) for name in _VARIABLES}

    async def _handle(self, visit: Visit) -> Outcome:
        return await self.prover.handle(visit)

    async def _define(self, call: DefineDone, desk: Desk) -> str:
        return await self.prover.define(call, desk)

    async def _object_to(self, call: RaiseObjection, desk: Desk) -> str:
        return await self.prover.object_to(call, desk)

    async def _value(self, name: str, visit: Visit) -> str:
        return await self.prover.value(name, visit)
