"""Pull requests and their reviews."""

from contextlib import suppress

from attractor.github.api import Api, Forbidden, NoAnswer, Rejected
from attractor.github.markers import read_marker
from attractor.github.models import DraftReview, InlineComment, PostedReview, Pull
from attractor.record.faults import Fault

ACTIONS_LOGIN = "github-actions[bot]"


class Pulls:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._login: str | None = None

    async def get(self, number: int) -> Pull:
        return Pull.model_validate((await self._api.request("GET", f"/pulls/{number}")).json())

    async def our_review(self, pull: Pull) -> PostedReview | None:
        """The bot's review of the pull's head. Its `commit_id` can't tell: a force-push may move that."""
        async for item in self._api.pages(f"/pulls/{pull.number}/reviews"):
            review = PostedReview.model_validate(item)
            marker = read_marker("review", review.body) or {}
            if review.state == "PENDING" and await self._is_us(review.author):
                raise Fault(
                    f"{review.author} has a pending review, which blocks another. Submit or discard it."
                )
            if marker.get("head") == pull.head and await self._is_us(review.author):
                return review
        return None

    async def check_may_review(self, pull: Pull) -> None:
        """Raises Forbidden if a review would be refused.

        No request lists a workflow token's permissions. This one needs the same permission as a review and
        can't change anything, because an author can never be asked to review their own pull.
        """
        with suppress(Rejected, NoAnswer):
            await self._api.request(
                "POST", f"/pulls/{pull.number}/requested_reviewers", {"reviewers": [pull.author]}
            )

    async def post_review(self, pull: Pull, draft: DraftReview) -> PostedReview:
        body = {
            "commit_id": draft.commit,
            "event": "COMMENT",
            "body": draft.body,
            "comments": [_comment(comment) for comment in draft.comments],
        }
        return PostedReview.model_validate(
            (await self._api.request("POST", f"/pulls/{pull.number}/reviews", body)).json()
        )

    async def _is_us(self, login: str) -> bool:
        if login == ACTIONS_LOGIN:
            return True
        if self._login is None:
            self._login = ""
            # Unlike GET /user, this also answers for an App's token.
            with suppress(Forbidden, Rejected):
                answer = await self._api.request(
                    "POST", self._api.access.graphql_url, {"query": "{ viewer { login } }"}
                )
                self._login = ((answer.json().get("data") or {}).get("viewer") or {}).get("login", "")
        return login == self._login


def _comment(comment: InlineComment) -> dict[str, object]:
    first, last = comment.lines
    start = {"start_line": first, "start_side": "RIGHT"} if first < last else {}
    return {"path": comment.path, "body": comment.body, "line": last, "side": "RIGHT", **start}
