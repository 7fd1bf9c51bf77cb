"""The one budget that all of a run's branches and resumes draw on."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic
from typing import Protocol

from attractor.record.entries import Spent
from attractor.record.faults import BudgetSpent
from attractor.record.usage import Usage


@dataclass(frozen=True)
class Caps:
    usd: float
    minutes: float
    tokens: int
    """The cap for models with no known price."""


class Accounts(Protocol):
    """A run's journal, or what a session keeps of one turn."""

    usage: Usage
    budget_began: tuple[Usage, float]

    @property
    def seconds(self) -> float: ...

    def append(self, entry: Spent) -> object: ...


class Allowance(Protocol):
    """A cap that several runs share."""

    def reserve(self, least: Usage, most: Usage, share: float) -> AbstractAsyncContextManager[float]:
        """As a budget's, for a call to which that has given `share`."""

    def charge(self, usage: Usage) -> None: ...


allowance: ContextVar[Allowance | None] = ContextVar("allowance", default=None)
"""Every budget that is made while this is set draws on it too, so no kind of run can be left out."""


class Budget:
    def __init__(self, caps: Caps, journal: Accounts, began: float | None = None) -> None:
        """Time counts from `began`, on the monotonic clock, or else over all of the run's resumes."""
        self.caps = caps
        self._since = journal.budget_began[1] if began is None else journal.seconds - (monotonic() - began)
        self._journal = journal
        self._held: list[Usage] = []
        self._released = asyncio.Event()
        self._allowance = allowance.get()

    @property
    def seconds_left(self) -> float:
        return self.caps.minutes * 60 - (self._journal.seconds - self._since)

    @property
    def used(self) -> float:
        """The share that is gone of whichever cap is nearest."""
        return max(self._share(self._spent), 1 - self.seconds_left / (self.caps.minutes * 60))

    def out_of_time(self) -> BudgetSpent:
        return _reached(f"{self.caps.minutes:g} minutes", "minutes")

    @asynccontextmanager
    async def reserve(self, least: Usage, most: Usage) -> AsyncIterator[float]:
        """Sets money aside for one call, so that calls in parallel can't pass the cap together.

        Yields how far the call may go from `least` towards `most`, from 0 to 1.
        """
        while self._held and self._share(sum(self._held, self._spent + most)) > 1:
            self._released.clear()
            await self._released.wait()
        after = [self._spent + usage for usage in (least, most)]
        if most.unpriced:
            low, high = (usage.unpriced / self.caps.tokens for usage in after)
            cap = f"{self.caps.tokens:,} tokens", "tokens"
        else:
            low, high = (usage.usd / self.caps.usd for usage in after)
            cap = f"${self.caps.usd:g}", "usd"
        if low > 1:
            raise _reached(*cap)
        share = 1.0 if high <= 1 else (1 - low) / (high - low)
        outer = self._allowance.reserve(least, most, share) if self._allowance else nullcontext(share)
        self._held.append(most)
        try:
            async with outer as granted:
                yield granted
        finally:
            self._held.remove(most)
            self._released.set()

    def charge(self, path: str, model: str, usage: Usage) -> None:
        self._journal.append(Spent(path=path, model=model, usage=usage, at=self._journal.seconds))
        if self._allowance:
            self._allowance.charge(usage)

    @property
    def _spent(self) -> Usage:
        before = self._journal.budget_began[0]
        return Usage(
            usd=self._journal.usage.usd - before.usd, unpriced=self._journal.usage.unpriced - before.unpriced
        )

    def _share(self, usage: Usage) -> float:
        return max(usage.usd / self.caps.usd, usage.unpriced / self.caps.tokens)


def _reached(cap: str, setting: str) -> BudgetSpent:
    return BudgetSpent(f"The run reached its cap of {cap}. To allow more, raise `budget.{setting}`.")
