"""Tokens, and what they cost."""

from attractor.record.stored import Stored


class Usage(Stored):
    input: int = 0
    """Input tokens that were neither read from the provider's cache nor written to it."""
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    usd: float = 0.0
    unpriced: int = 0
    """How many of the tokens went to a model with no known price, and so are not in `usd`."""

    @property
    def tokens(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value + getattr(other, name) for name, value in self})
