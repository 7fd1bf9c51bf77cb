"""Lets a program give plain functions, sync or async, where the engine takes its own types."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from pydantic import JsonValue

from attractor.engine.nodes import Interviewer, NodeType, Visit
from attractor.graph.values import Reader
from attractor.record.outcome import SUCCESS, Outcome, Status
from attractor.record.questions import Question

A = TypeVar("A")
R = TypeVar("R")

Returned = Outcome | Mapping[str, JsonValue] | None
Handler = Callable[[Visit], Returned | Awaitable[Returned]]
"""Gives an outcome. A mapping is a success that updates the context, and None a plain success."""

Answer = str | Outcome | None
Answering = Callable[[Question], Answer | Awaitable[Answer]]


def node_type(
    name: str, handler: Handler, attributes: Mapping[str, Reader] | None = None, uses_checkout: bool = False
) -> NodeType:
    """A node type from a function. Unless its attributes are listed, lint accepts any."""
    call = _awaitable(handler)

    async def handle(visit: Visit) -> Outcome:
        returned = await call(visit)
        if returned is None or isinstance(returned, Outcome):
            return returned or SUCCESS
        if not isinstance(returned, Mapping):
            raise TypeError(f"a handler gives an Outcome, a dict or None, and this gave {returned!r:.80}")
        return Outcome(status=Status.SUCCESS, context_updates=dict(returned))

    declared = {"*": str} if attributes is None else attributes
    return NodeType(name, handle, declared, evidence=True, uses_checkout=uses_checkout)


def interviewer(answering: Answering) -> Interviewer:
    return _awaitable(answering)


def _awaitable(function: Callable[[A], R | Awaitable[R]]) -> Callable[[A], Awaitable[R]]:
    """A sync function runs in a thread, so that other branches and the time cap go on meanwhile."""
    is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)

    async def call(argument: A) -> R:
        returned = function(argument) if is_async else await asyncio.to_thread(function, argument)
        return await returned if isinstance(returned, Awaitable) else returned

    return call
