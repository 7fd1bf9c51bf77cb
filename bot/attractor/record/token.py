"""The GitHub token, which requests and git share."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from attractor.record.faults import Outage

_SPARE_SECONDS = 600


class Minted(NamedTuple):
    value: str
    expires: float
    """In seconds since the epoch."""


@dataclass
class Token:
    value: str = field(repr=False)
    expires: float = math.inf
    mint: Callable[[], Awaitable[Minted]] | None = None
    """Gives a successor. A workflow's token has none."""
    _renewing: asyncio.Lock = field(default_factory=asyncio.Lock, repr=False, compare=False)

    def __bool__(self) -> bool:
        return bool(self.value)

    async def current(self) -> str:
        """Renewed first, if it is about to expire."""
        if time.time() > self.expires - _SPARE_SECONDS:
            try:
                await self.renew(self.value)
            except Outage:
                if time.time() > self.expires:
                    raise
        return self.value

    async def renew(self, stale: str) -> bool:
        """Whether there is now another to try. Requests that were refused together share one successor."""
        async with self._renewing:
            if self.mint and self.value == stale:
                self.value, self.expires = await self.mint()
        return self.value != stale
