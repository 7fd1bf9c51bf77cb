"""The services that answer web_search."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from html import unescape
from html.parser import HTMLParser
from urllib.parse import parse_qs, urlencode, urlsplit

from attractor.agent.tool import ToolError
from attractor.agent.web_guard import Policy, get
from attractor.workspace.addresses import is_public

_MOST_RESULTS = 8
_LONGEST_PART = 500
_TAG = re.compile(r"</?\w{1,10}>")
_REMEDY = "The user can name a search service with ATTRACTOR_SEARXNG_URL or BRAVE_API_KEY."

Results = list[list[str]]
"""The title, URL and summary of each."""


@dataclass(frozen=True)
class SearchService:
    name: str
    url: str
    read: Callable[[str], Results]
    parameters: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    may_reach: Policy = is_public

    async def search(self, query: str) -> str:
        url = f"{self.url}?{urlencode({'q': query, **self.parameters})}"
        try:
            page = await get(url, self.may_reach, self.headers)
            if page.status != 200:
                raise ToolError(f"It answered with status {page.status}")
            results = self.read(page.body.decode(errors="replace"))[:_MOST_RESULTS]
            shown = ("\n".join(" ".join(part.split())[:_LONGEST_PART] for part in one) for one in results)
            return "\n\n".join(map(str.strip, shown)) or "Nothing was found."
        except ToolError as error:
            cause = str(error).rstrip(".")
        except (ValueError, LookupError, TypeError, AttributeError, AssertionError, RecursionError):
            cause = "Its answer is not a list of results"
        raise ToolError(f"{self.name} could not search. {cause}. {_REMEDY}")


def search_service(environment: Mapping[str, str]) -> SearchService:
    if url := environment.get("ATTRACTOR_SEARXNG_URL", "").strip():
        # The user chose this address, and such a server is usually their own.
        url = url.rstrip("/").removesuffix("/search") + "/search"
        return SearchService("SearXNG", url, _searxng, {"format": "json"}, may_reach=lambda address: True)
    if key := environment.get("BRAVE_API_KEY", "").strip():
        headers = {"Accept": "application/json", "X-Subscription-Token": key}
        return SearchService("Brave", "https://api.search.brave.com/res/v1/web/search", _brave, {}, headers)
    return SearchService("DuckDuckGo", "https://html.duckduckgo.com/html/", _duckduckgo)


def _searxng(body: str) -> Results:
    return [[one["title"], one["url"], one.get("content") or ""] for one in json.loads(body)["results"]]


def _brave(body: str) -> Results:
    found = (json.loads(body).get("web") or {}).get("results", [])
    return [[one["title"], one["url"], unescape(_TAG.sub("", one.get("description") or ""))] for one in found]


def _duckduckgo(body: str) -> Results:
    page = _ResultsPage()
    page.feed(body)
    if not page.results and "no-results" not in body:
        raise ValueError("a challenge, or a new layout")
    return [result for result in page.results if "duckduckgo.com/y.js" not in result[1]]  # advertisements


class _ResultsPage(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.results: Results = []
        self._part: int | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        classes, href = ((dict(attrs).get(name) or "") for name in ("class", "href"))
        if "result__a" in classes.split():
            self.results.append(["", parse_qs(urlsplit(href).query).get("uddg", [href])[0], ""])
            self._part = 0
        elif "result__snippet" in classes.split() and self.results:
            self._part = 2

    def handle_endtag(self, tag: str) -> None:
        if tag in ("a", "div"):
            self._part = None

    def handle_data(self, data: str) -> None:
        if self._part is not None:
            self.results[-1][self._part] += data
