"""Nodes that run another graph: once, or under a supervisor."""

import asyncio

from pydantic import JsonValue

from attractor.engine.memory import Context
from attractor.engine.nodes import Descent, NodeType, Visit
from attractor.engine.routing import holds
from attractor.graph import values
from attractor.graph.conditions import Clause, parse_condition
from attractor.graph.model import Graph
from attractor.graph.variables import expand, variables_in
from attractor.record.outcome import SUCCESS, Outcome, Status, Trail

_ABSENT = Outcome.model_construct(
    status=Status.SUCCESS, notes="Its child graph is absent, so it was not simulated."
)
_ACTION = values.one_of("observe", "steer", "wait")


async def _child(visit: Visit) -> Outcome:
    child = _load(visit)
    if child is None:
        return _ABSENT
    return _seen_from_outside(visit, await visit.descend(_descent(visit, _prefix(visit), child, {})))


async def _supervise(visit: Visit) -> Outcome:
    attributes = visit.node.attributes
    from_file = bool(visit.graph.child_file(visit.node))
    child = _load(visit) if from_file else None
    if from_file and child is None:
        return _ABSENT
    condition = _condition(attributes.get("manager.stop_condition", ""))
    actions = attributes.read("manager.actions", _actions, ["observe", "wait"])
    most = attributes.read("manager.max_cycles", values.count, 0) or 1000
    # A plain supervisor watches one run of its child. The others give the child further tries.
    repeats = not from_file or bool(condition) or "steer" in actions
    seen: dict[str, JsonValue] = {}
    for cycle in range(1, most + 1):
        prefix = f"{_prefix(visit)}cycle{'#' if child else '-'}{cycle}/"
        known = len(visit.run.journal.visits)
        ended = await visit.descend(_descent(visit, prefix, child, seen, condition))
        status = ended.status.value
        seen |= {
            f"manager.cycle_{cycle}.status": status,
            "manager.last_child_status": status,
            "manager.cycles_completed": cycle,
            "manager.cycles": cycle,
            "stack.child.status": "completed" if ended.status.passed else "failed",
            "stack.child.outcome": status,
        }
        updates = {**ended.context_updates, **seen}
        satisfied = (
            holds(condition, ended, {**visit.context, **updates}) if condition else ended.status.passed
        )
        if satisfied or not repeats or visit.run.simulated:
            outcome = _seen_from_outside(visit, ended) if child else ended
            return outcome.model_copy(update={"context_updates": updates})
        if "steer" in actions:
            seen["manager.steering"] = f"Cycle {cycle} of {most} ended in {status}. {ended.notes}".strip()
        if "wait" in actions and cycle < most and len(visit.run.journal.visits) > known:
            await asyncio.sleep(attributes.read("manager.poll_interval", values.duration, 0.0))
    notes = f"Its stop condition never held in {most} cycles. {ended.notes}".strip()
    return Outcome(
        status=Status.FAIL, notes=notes, context_updates=updates, trail=None if child else ended.trail
    )


def _prefix(visit: Visit) -> str:
    """After a missed file the child must run anew, and not be taken from the journal."""
    return f"{visit.path}/retry#{visit.misses}/" if visit.misses else f"{visit.path}/"


def _load(visit: Visit) -> Graph | None:
    return visit.run.load_child(visit, expand(visit.graph.child_file(visit.node), visit.memory.value_of))


def _descent(
    visit: Visit, prefix: str, child: Graph | None, extra: Context, condition: tuple[Clause, ...] = ()
) -> Descent:
    attributes, graph = visit.node.attributes, visit.graph
    literals, others = _settings(visit)
    workspace = visit.checkout
    if workspace and (
        directory := attributes.get("stack.child_workdir") or graph.attributes.get("stack.child_workdir")
    ):
        workspace = workspace.within(directory)

    def stop_when(context: Context) -> bool:
        return holds(
            condition, SUCCESS, {**context, "stack.child.status": "running", "stack.child.outcome": ""}
        )

    # Only a condition that asks for values can hold while the child is still at work, and only by its doing.
    watches = bool(condition) and all(
        clause.key != "outcome" and clause.operator == "=" and clause.value for clause in condition
    )
    return Descent(
        prefix,
        first="" if child else graph.outgoing[visit.node.id][0].target,
        until="" if child else graph.of_type("exit")[0].id,
        child=child,
        workspace=workspace,
        literals=literals,
        values={**others, **extra},
        gated=visit.memory.decides_a_goal_gate(graph, visit.node),
        tools=attributes.get("tools"),
        stop_when=stop_when if watches else None,
    )


def _settings(visit: Visit) -> tuple[dict[str, str], dict[str, str]]:
    """The node's `context.*` values: those that the author or the operator wrote whole, and the others."""
    memory = visit.memory
    literals: dict[str, str] = {}
    others: dict[str, str] = {}
    for key, text in visit.node.attributes.items():
        if key.startswith("context."):
            filled = expand(text, memory.value_of)
            # Splicing even a param into a command line would make shell source of it.
            whole = filled == text or (
                variables_in(text) == {name := text.strip("${}")} and memory.is_literal(name)
            )
            (literals if whole else others)[key.removeprefix("context.")] = filled
    return literals, others


def _seen_from_outside(visit: Visit, ended: Outcome) -> Outcome:
    """The child's nodes mean nothing in this graph, but a failure that it walked past still counts."""
    unsound = ended.status.passed and ended.trail is not None and bool(ended.trail.walked_past)
    return ended.model_copy(
        update={"trail": Trail(latest={}, walked_past=(visit.node.id,)) if unsound else None}
    )


def _condition(text: str) -> tuple[Clause, ...]:
    try:
        return parse_condition(text)
    except ValueError:
        raise ValueError("clauses such as KEY=VALUE, joined by &&") from None


def _actions(text: str) -> list[str]:
    return [_ACTION(name) for name in values.names(text)]


def _autostart(text: str) -> bool:
    if not values.flag(text):
        raise ValueError("true, since only the supervisor can start its child")
    return True


CHILD = NodeType("pipeline", _child, {"dot_file": str, "context.*": str, "tools": str})
SUPERVISOR = NodeType(
    "stack.manager_loop",
    _supervise,
    {
        "prompt": str,
        "tools": str,
        "context.*": str,
        "manager.max_cycles": values.count,
        "manager.poll_interval": values.duration,
        "manager.stop_condition": _condition,
        "manager.actions": _actions,
        "stack.child_dotfile": str,
        "stack.child_workdir": str,
        "stack.child_autostart": _autostart,
    },
)
