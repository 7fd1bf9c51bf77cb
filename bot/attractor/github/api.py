"""Requests to GitHub: which are repeated, and what a refusal means."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any

from githubkit import GitHub, Response
from githubkit.exception import GitHubException, RateLimitExceeded, RequestError, RequestFailed
from githubkit.typing import RetryOption

from attractor import __version__
from attractor.github.models import Access
from attractor.record.faults import Fault, Outage

_RETRIES = 3
_LONGEST_WAIT = timedelta(minutes=5)


class Forbidden(Fault):
    """The token lacks a permission."""


class Rejected(Fault):
    """GitHub understood the request, and won't take what it holds."""


class NoAnswer(Outage):
    """A server error or a broken connection. A write may have been stored all the same."""


class Api:
    def __init__(self, access: Access, client: GitHub[Any]) -> None:
        self.access = access
        self._client = client

    @classmethod
    @asynccontextmanager
    async def open(cls, access: Access) -> AsyncIterator["Api"]:
        client = GitHub(
            access.token,
            base_url=access.api_url,
            user_agent=f"attractor-bot/{__version__}",
            timeout=60,
            http_cache=False,
            auto_retry=_retry,
        )
        async with client:
            yield cls(access, client)

    async def request(self, method: str, url: str, body: object = None) -> Response[Any]:
        """A `url` that begins with a slash is below the repository."""
        if url.startswith("/"):
            url = f"/repos/{self.access.repository}{url}"
        try:
            response = await self._client.arequest(method, url, json=body)
        except RequestFailed as error:
            raise self._refusal(error) from None
        except RequestError as error:
            cause = type(error.exc).__name__
            raise NoAnswer(
                f"GitHub could not be reached at {self.access.api_url} ({cause}). Run the job again."
            ) from None
        if response.content and "json" not in response.headers.get("content-type", ""):
            raise Fault(f"{self.access.api_url} does not answer as GitHub's API does. Check GITHUB_API_URL.")
        return response

    async def pages(self, url: str) -> AsyncIterator[Any]:
        following: str | None = f"{url}?per_page=100"
        while following:
            response = await self.request("GET", following)
            for item in response.json():
                yield item
            following = response.raw_response.links.get("next", {}).get("url")

    def _refusal(self, error: RequestFailed) -> Fault:
        status, said = error.response.status_code, " ".join(error.response.text.split())[:300]
        if _rate_limited(error):
            return Outage("GitHub's rate limit for this token is used up. Run the job again later.")
        if status >= 500:
            return NoAnswer(f"GitHub answered HTTP {status}. Run the job again.")
        if status == 401:
            return Fault("GitHub refused the token. It is wrong or has expired: check GITHUB_TOKEN.")
        if status == 403 and "not accessible by" not in said:
            return Forbidden(f"GitHub forbids {error.request.url.path}: {said}")
        if status == 403:
            return Forbidden(
                "The GitHub token lacks a permission. Give the job `permissions:` with "
                "`contents: read` and `pull-requests: write`."
            )
        if status == 404:
            return Rejected(
                f"GitHub has no {error.request.url.path} that this token can see. Check that it is for "
                f"{self.access.repository}, with `contents: read` and `pull-requests: write`."
            )
        return Rejected(f"GitHub refused {error.request.url.path} (HTTP {status}): {said}")


def _rate_limited(error: RequestFailed) -> bool:
    # githubkit misses a secondary limit that comes without headers.
    status = error.response.status_code
    return (
        isinstance(error, RateLimitExceeded)
        or status == 429
        or (status == 403 and "rate limit" in error.response.text)
    )


def _retry(error: GitHubException, count: int) -> RetryOption:
    if count >= _RETRIES or not isinstance(error, RequestError):
        return RetryOption(False)
    if isinstance(error, RequestFailed) and _rate_limited(error):
        wait = error.retry_after if isinstance(error, RateLimitExceeded) else timedelta(minutes=2**count)
        return RetryOption(wait <= _LONGEST_WAIT, max(wait, timedelta(seconds=1)))
    passing = not isinstance(error, RequestFailed) or error.response.status_code >= 500
    # A write that got no answer may have been stored, so only its caller can repeat it.
    reads = getattr(getattr(error.exc, "request", None), "method", "") == "GET"
    return RetryOption(passing and reads, timedelta(seconds=0.5 * 3**count))
