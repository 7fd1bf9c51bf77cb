"""What one turn has used."""

from collections.abc import Mapping
from decimal import Decimal
from time import monotonic

from attractor.agent.library import records
from attractor.record.entries import Spent
from attractor.record.usage import Usage


class Spending:
    """The accounts of a turn's budget."""

    def __init__(self) -> None:
        self.usage = Usage()
        self.budget_began = (Usage(), 0.0)
        self.by_model: dict[str, Usage] = {}
        self._began = monotonic()

    @property
    def seconds(self) -> float:
        return monotonic() - self._began

    def append(self, entry: Spent) -> None:
        self.usage += entry.usage
        self.by_model[entry.model] = self.by_model.get(entry.model, Usage()) + entry.usage


def snapshot(by_model: Mapping[str, Usage]) -> records.Usage:
    return records.Usage([_entry(model, usage) for model, usage in by_model.items()])


def _entry(model: str, usage: Usage) -> records.UsageEntry:
    provider, _, name = model.partition("/")
    cost = None if usage.unpriced else {"USD": Decimal(f"{usage.usd:.9f}").normalize()}
    tokens_in = usage.tokens - usage.output
    return records.UsageEntry(
        provider, name, tokens_in, usage.output, usage.cache_read, usage.cache_write, cost
    )
