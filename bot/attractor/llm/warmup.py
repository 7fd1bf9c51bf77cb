"""Lets parallel conversations share one cached prefix."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from attractor.llm.model import Request

_LONGEST_WAIT = 20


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
                await asyncio.wait_for(first.wait(), _LONGEST_WAIT)
        try:
            yield ours.set
        finally:
            ours.set()
