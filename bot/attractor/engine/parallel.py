"""Fan out and join."""

import asyncio

from pydantic import JsonValue

from attractor.engine.nodes import NodeType, Visit
from attractor.graph import values
from attractor.record.faults import Fault, Outage
from attractor.record.outcome import Outcome, Status, Trail
from attractor.record.paths import segment

_JOIN_POLICY = values.one_of("wait_all", "first_success")
_ERROR_POLICY = values.one_of("continue", "fail_fast", "ignore")
_BEST_FIRST = [Status.SUCCESS, Status.PARTIAL_SUCCESS, Status.SKIPPED, Status.RETRY, Status.FAIL]


async def _fork(visit: Visit) -> Outcome:
    attributes = visit.node.attributes
    first_success = attributes.read("join_policy", _JOIN_POLICY, "wait_all") == "first_success"
    error_policy = attributes.read("error_policy", _ERROR_POLICY, "continue")
    decisive = {Status.SUCCESS} if first_success else set()
    if error_policy == "fail_fast":
        decisive.add(Status.FAIL)
    ended = await _run_branches(visit, decisive)

    results = {name: end for name, end in ended.items() if isinstance(end, Outcome)}
    faults = {name: end for name, end in ended.items() if isinstance(end, Fault)}
    won = first_success and any(result.status is Status.SUCCESS for result in results.values())
    survives = attributes.read("survive_outage", values.flag, False) and any(
        result.status.passed for result in results.values()
    )
    for name, fault in faults.items():
        if not (won or (survives and isinstance(fault, Outage))):
            raise fault
        lost = Trail(latest={name: Status.FAIL})
        results[name] = Outcome(status=Status.FAIL, notes=str(fault), trail=lost)
    if error_policy == "ignore":
        results = {name: result for name, result in results.items() if result.status is not Status.FAIL}
    counted = {name: end for name, end in results.items() if not won or end.status is Status.SUCCESS}
    return _joined(results, counted, must_pass=error_policy == "fail_fast" or first_success)


async def _run_branches(visit: Visit, decisive: set[Status]) -> dict[str, Outcome | Fault]:
    """Runs until all have ended or one has a decisive status. A fault in one lets the others finish."""
    join = visit.graph.join_of(visit.node.id)
    assert join is not None, "lint refuses a fork whose branches never meet"
    names = list(dict.fromkeys(edge.target for edge in visit.graph.outgoing[visit.node.id]))
    slots = asyncio.Semaphore(visit.node.attributes.read("max_parallel", values.count, 4) or len(names))
    ended: dict[str, Outcome | Fault] = {}

    async def branch(name: str) -> None:
        async with slots:
            try:
                outcome = ended[name] = await visit.branch(f"{visit.path}/{segment(name)}/", name, join)
            except Fault as fault:
                ended[name] = fault
                return
            if outcome.status in decisive:
                for other in tasks.keys() - {name}:
                    tasks[other].cancel()

    async with asyncio.TaskGroup() as group:
        tasks = {name: group.create_task(branch(name)) for name in names}
    return {name: ended[name] for name in names if name in ended}


def _joined(results: dict[str, Outcome], counted: dict[str, Outcome], must_pass: bool) -> Outcome:
    failed = [name for name, result in counted.items() if result.status is Status.FAIL]
    latest: dict[str, Status] = {}
    walked_past: list[str] = []
    for name, result in counted.items():
        trail = result.trail or Trail(latest={})
        latest.update(trail.latest)
        walked_past += trail.walked_past
        if name in failed and not trail.walked_past:
            walked_past += [node for node, status in trail.latest.items() if not status.passed] or [
                f"branch {name}"
            ]
    if not results or (failed and must_pass):
        status = Status.FAIL
    elif all(result.status is Status.SUCCESS for result in counted.values()):
        status = Status.SUCCESS
    else:
        status = Status.PARTIAL_SUCCESS
    listed: list[JsonValue] = [
        {"node_id": name, **result.model_dump(mode="json", exclude={"trail", "suggested_next_ids"})}
        for name, result in results.items()
    ]
    return Outcome(
        status=status,
        notes=" ".join(counted[name].notes for name in failed),
        context_updates={"parallel.results": listed, "parallel.count": len(listed)},
        trail=Trail(latest=latest, walked_past=tuple(walked_past)),
    )


async def _fan_in(visit: Visit) -> Outcome:
    listed = visit.context.get("parallel.results")
    results = [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []
    if not results:
        return Outcome.failure("No branch left a result to join.")
    best = min(results, key=lambda item: (_BEST_FIRST.index(Status(str(item["status"]))), item["node_id"]))
    updates = {"parallel.fan_in.best_id": best["node_id"], "parallel.fan_in.best_outcome": best["status"]}
    if best["status"] == Status.FAIL:
        return Outcome(status=Status.FAIL, notes="Every branch failed.", context_updates=updates)
    return Outcome(status=Status(str(best["status"])), context_updates=updates)


FORK = NodeType(
    "parallel",
    _fork,
    {
        "join_policy": _JOIN_POLICY,
        "error_policy": _ERROR_POLICY,
        "max_parallel": values.count,
        "survive_outage": values.flag,
    },
    routing=True,
)
FAN_IN = NodeType("parallel.fan_in", _fan_in, routing=True)
