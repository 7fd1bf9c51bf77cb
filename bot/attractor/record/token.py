"""The GitHub token, which requests and git share."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from attractor.record.faults import Fault, Outage

_SPARE_SECONDS = 600


class BadCredentials(Fault):
    def __init__(self, said: str, renewable: bool) -> None:
        remedy = (
            "A new one was refused too: check that the App is still installed"
            if renewable
            else "It is wrong or has expired: check GITHUB_TOKEN"
        )
        super().__init__(f"GitHub refused the token. {remedy}.")
        self.said = said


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
