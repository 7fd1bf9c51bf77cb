"""What genai-prices knows of a model."""

import genai_prices

from attractor.llm.model import PRICED_AS, Endpoint
from attractor.record.usage import Usage


class Listing:
    """It is looked up once, since the search for a name that isn't listed is slow."""

    def __init__(self, endpoint: Endpoint) -> None:
        provider = PRICED_AS.get(endpoint.provider)
        self._found: genai_prices.types.PriceCalculation | None
        try:
            self._found = genai_prices.calc_price(genai_prices.Usage(), endpoint.name, provider_id=provider)
        except LookupError:
            self._found = None

    @property
    def context_window(self) -> int | None:
        return self._found.model.context_window if self._found else None

    def priced(self, usage: Usage) -> Usage:
        counted = genai_prices.Usage(
            input_tokens=usage.tokens - usage.output,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
            output_tokens=usage.output,
        )
        found = self._found
        usd = float(found.model.calc_price(counted, found.provider).total_price) if found else 0.0
        return usage.model_copy(update={"usd": usd} if usd else {"unpriced": usage.tokens})
