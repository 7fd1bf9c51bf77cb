"""The engine benchmark's workloads, through Attractor Bot's public API."""

import asyncio

from attractor import Dot, Fault, resume, run, run_async


def _graph(case):
    if case.shape == "chain":
        names = [f"n{number}" for number in range(case.steps)]
        body = [f'{name} [type="count"]' for name in names]
        body += [f"{one} -> {other}" for one, other in zip(["start", *names], [*names, "done"], strict=True)]
    else:
        body = [
            f"graph [max_steps={case.steps + 10}]",
            'count [type="count"]',
            "start -> count",
            f'count -> count [condition="context.n!={case.steps}"]',
            f'count -> done [condition="context.n={case.steps}"]',
        ]
    return Dot("\n".join(["digraph {", "start [shape=Mdiamond]", "done [shape=Msquare]", *body, "}"]))


def _count(visit):
    return {"n": visit.context.get("n", 0) + 1}


async def _count_async(visit):
    return _count(visit)


def whole(case, directory):
    if case.handler == "async":
        running = run_async(_graph(case), logs_root=directory, node_types={"count": _count_async})
        return asyncio.run(running).context["n"]
    return run(_graph(case), logs_root=directory, node_types={"count": _count}).context["n"]


def stop_before_the_last_step(case, directory):
    def count(visit):
        if visit.context.get("n") == case.steps - 1:
            raise Fault("Stopped on purpose.")
        return _count(visit)

    return run(_graph(case), logs_root=directory, node_types={"count": count}).context["n"]


def go_on(case, directory):
    return resume(directory, node_types={"count": _count}).context["n"]
