"""Lets parallel conversations share one cached prefix."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from attractor.llm.model import Request


class Warmup:
    """A provider caches a prefix once a reply to it begins. Requests sent before then each pay in full."""

    def __init__(self) -> None:
        self._begun: dict[str, asyncio.Event] = {}

    @asynccontextmanager
    async def turn(self, request: Request) -> AsyncIterator[Callable[[], None]]:
        """The first request with a prefix goes at once, and calls what is yielded when its reply begins."""
        ours = asyncio.Event()
        first = self._begun.setdefault(request.prefix, ours)
        if first is not ours:
            with suppress(TimeoutError):
                # Before Python 3.12, wait_for swallows a cancellation when the event is already set.
                async with asyncio.timeout(_patience(request)):
                    await first.wait()
        try:
            yield ours.set
        finally:
            ours.set()


def _patience(request: Request) -> float:
    """In seconds. A longer prefix takes longer to read, and costs more to miss."""
    return min(3 + len(request.messages[0].text) / 15_000, 20)
