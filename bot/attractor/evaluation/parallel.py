"""Works through cases, a few at a time."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


async def in_parallel(
    items: Iterable[T], jobs: int, work: Callable[[T], Awaitable[None]], go_on: Callable[[], bool]
) -> None:
    """A free job takes the next item if it is to `go_on`, and otherwise ends. A fault ends them all."""
    pending = deque(items)

    async def job() -> None:
        while pending and go_on():
            await work(pending.popleft())

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(jobs, len(pending))):
                group.create_task(job())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
