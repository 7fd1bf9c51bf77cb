"""The engine benchmark's workloads, through LangGraph's public API with its SQLite checkpointers."""

import asyncio
from contextlib import suppress
from itertools import pairwise
from typing import TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph


class State(TypedDict):
    n: int


class Stopped(Exception):
    pass


def _graph(case, handler):
    def route(state):
        return END if state["n"] == case.steps else "count"

    # In an async run, a sync function would be sent to a thread.
    async def route_async(state):
        return route(state)

    graph = StateGraph(State)
    if case.shape == "chain":
        names = [f"n{number}" for number in range(case.steps)]
        for name in names:
            graph.add_node(name, handler)
        for one, other in pairwise([START, *names, END]):
            graph.add_edge(one, other)
    else:
        graph.add_node("count", handler)
        graph.add_edge(START, "count")
        graph.add_conditional_edges("count", route_async if case.handler == "async" else route)
    return graph


def _count(state):
    return {"n": state["n"] + 1}


async def _count_async(state):
    return _count(state)


def _options(case):
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": case.steps + 10}
    return {"config": config} | ({} if case.side == "peer default" else {"durability": "sync"})


def _database(directory):
    return str(directory / "checkpoints.sqlite")


def whole(case, directory):
    async def running():
        async with AsyncSqliteSaver.from_conn_string(_database(directory)) as saver:
            return await _graph(case, _count_async).compile(saver).ainvoke({"n": 0}, **_options(case))

    if case.handler == "async":
        return asyncio.run(running())["n"]
    with SqliteSaver.from_conn_string(_database(directory)) as saver:
        return _graph(case, _count).compile(saver).invoke({"n": 0}, **_options(case))["n"]


def stop_before_the_last_step(case, directory):
    def count(state):
        if state["n"] == case.steps - 1:
            raise Stopped
        return _count(state)

    with SqliteSaver.from_conn_string(_database(directory)) as saver:
        graph = _graph(case, count).compile(saver)
        with suppress(Stopped):
            graph.invoke({"n": 0}, **_options(case))
        return graph.get_state(_options(case)["config"]).values["n"]


def go_on(case, directory):
    with SqliteSaver.from_conn_string(_database(directory)) as saver:
        return _graph(case, _count).compile(saver).invoke(None, **_options(case))["n"]
