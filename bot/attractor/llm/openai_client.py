"""What OpenAI's two wire formats have in common."""

from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import TypeVar

import openai

from attractor.llm.errors import SDK_RETRIES, BrokenStream, refused, unreachable
from attractor.llm.model import Endpoint
from attractor.llm.warmup import Warmup
from attractor.record.usage import Usage

T = TypeVar("T")


class OpenAIClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.warmup = Warmup()
        self.sdk = openai.AsyncOpenAI(
            api_key=endpoint.key, base_url=endpoint.base_url, max_retries=SDK_RETRIES
        )

    async def close(self) -> None:
        await self.sdk.close()

    @asynccontextmanager
    async def streaming(
        self, opening: Awaitable[openai.AsyncStream[T]]
    ) -> AsyncIterator[openai.AsyncStream[T]]:
        try:
            stream = await opening
        except openai.APIStatusError as error:
            raise refused(self.endpoint, error.status_code, error.body) from None
        except openai.APIConnectionError:
            raise unreachable(self.endpoint) from None
        try:
            async with stream:
                yield stream
        except openai.APIError as error:
            raise refused(self.endpoint, 200, error.body or error.message) from None
        except ValueError as error:
            raise BrokenStream("an event was not JSON") from error


def usage_of(input_tokens: int, details: object, output_tokens: int) -> Usage:
    """OpenAI counts cached tokens among the input. Compatible servers may leave the details out."""
    read, written = (getattr(details, name, 0) or 0 for name in ("cached_tokens", "cache_write_tokens"))
    uncached = max(input_tokens - read - written, 0)
    return Usage(input=uncached, cache_read=read, cache_write=written, output=output_tokens)
