"""The threads beside a pull request's code."""

from dataclasses import dataclass
from typing import Any

from attractor.github.api import Api, Rejected, login_of, until_answered

_PAGE = "pageInfo { hasNextPage endCursor }"
_COMMENTS = _PAGE + " nodes { fullDatabaseId author { __typename login } body state url }"
_THREADS = f"""
query($owner: String!, $name: String!, $number: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{
    reviewThreads(first: 100, after: $after) {{
      {_PAGE} nodes {{
        id isResolved resolvedBy {{ login }} path line comments(first: 100) {{ {_COMMENTS} }}
        opening: comments(first: 1) {{
          nodes {{
            down: reactions(content: THUMBS_DOWN, first: 20) {{ nodes {{ user {{ login }} }} }}
            up: reactions(content: THUMBS_UP, first: 20) {{ nodes {{ user {{ login }} }} }}
          }}
        }}
      }}
    }}
  }} }}
}}"""
_LATER_COMMENTS = f"""
query($id: ID!, $after: String) {{
  node(id: $id) {{
    ... on PullRequestReviewThread {{ comments(first: 100, after: $after) {{ {_COMMENTS} }} }}
  }}
}}"""


@dataclass(frozen=True)
class Said:
    id: int
    author: str
    body: str
    url: str


@dataclass(frozen=True)
class ReviewThread:
    id: str
    path: str
    line: int | None
    resolved: bool
    resolved_by: str
    thumbs_down: tuple[str, ...]
    """Who reacted so to its first comment."""
    thumbs_up: tuple[str, ...]
    comments: tuple[Said, ...]


class Threads:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def of(self, number: int) -> list[ReviewThread]:
        owner, name = self._api.access.repository.split("/")
        found, page = [], {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            data = await self._api.graphql(
                _THREADS, owner=owner, name=name, number=number, after=page["endCursor"]
            )
            threads = data["repository"]["pullRequest"]["reviewThreads"]
            found += [await self._read(thread) for thread in threads["nodes"]]
            page = threads["pageInfo"]
        return [thread for thread in found if thread.comments]

    async def set_resolved(self, thread: ReviewThread, resolved: bool) -> None:
        """GitHub allows this only with `contents: write`."""
        mutation = "resolveReviewThread" if resolved else "unresolveReviewThread"
        query = f"mutation($id: ID!) {{ {mutation}(input: {{threadId: $id}}) {{ clientMutationId }} }}"
        await self._api.graphql(query, id=thread.id)

    async def edit(self, comment: Said, body: str) -> None:
        """One that has been deleted meanwhile stays so."""
        try:
            await self._api.repeatable("PATCH", f"/pulls/comments/{comment.id}", {"body": body})
        except Rejected as refusal:
            if refusal.status != 404:
                raise

    async def reply(self, number: int, thread: ReviewThread, body: str) -> str:
        """The body's first line must tell it from our other replies. Gives its address."""

        async def write() -> str:
            url = f"/pulls/{number}/comments/{thread.comments[0].id}/replies"
            return str((await self._api.request("POST", url, {"body": body})).json()["html_url"])

        async def stored() -> str | None:
            for said in (said for one in await self.of(number) for said in one.comments):
                if said.body.splitlines()[:1] == body.splitlines()[:1] and await self._api.is_us(said.author):
                    return said.url
            return None

        return await until_answered(write, stored)

    async def _read(self, thread: Any) -> ReviewThread:
        page = thread["comments"]
        comments = list(page["nodes"])
        while page["pageInfo"]["hasNextPage"]:
            data = await self._api.graphql(
                _LATER_COMMENTS, id=thread["id"], after=page["pageInfo"]["endCursor"]
            )
            page = data["node"]["comments"]
            comments += page["nodes"]

        def reacted(way: str) -> tuple[str, ...]:
            reactions = (one for first in thread["opening"]["nodes"] for one in first[way]["nodes"])
            return tuple(reaction["user"]["login"] for reaction in reactions if reaction["user"])

        return ReviewThread(
            thread["id"],
            thread["path"],
            thread["line"],
            thread["isResolved"],
            (thread["resolvedBy"] or {}).get("login", ""),
            reacted("down"),
            reacted("up"),
            tuple(
                Said(int(one["fullDatabaseId"]), login_of(one["author"]), one["body"], one["url"])
                for one in comments
                if one["state"] != "PENDING"
            ),
        )
