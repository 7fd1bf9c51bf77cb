"""What genai-prices knows of a model."""

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo

from attractor.llm.model import PRICED_AS, Endpoint


def listing(endpoint: Endpoint) -> ModelInfo | None:
    try:
        return get_snapshot().find_provider_model(
            endpoint.name, None, PRICED_AS.get(endpoint.provider), None
        )[1]
    except LookupError:
        return None
