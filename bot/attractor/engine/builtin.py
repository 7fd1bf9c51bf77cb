"""The node types that need nothing but the walk itself."""

from attractor.engine.children import CHILD, SUPERVISOR
from attractor.engine.gates import GATE
from attractor.engine.nodes import NodeType, Visit
from attractor.engine.parallel import FAN_IN, FORK
from attractor.record.outcome import SUCCESS, Outcome


async def _succeed(visit: Visit) -> Outcome:
    return SUCCESS


async def _pass_on(visit: Visit) -> Outcome:
    before = visit.previous
    return Outcome(**before.model_dump(exclude_unset=True, exclude={"context_updates", "trail"}))


STRUCTURAL = (
    NodeType("start", _succeed, routing=True),
    NodeType("exit", _succeed, routing=True),
    NodeType("conditional", _pass_on, routing=True),
    FORK,
    FAN_IN,
    GATE,
    CHILD,
    SUPERVISOR,
)
