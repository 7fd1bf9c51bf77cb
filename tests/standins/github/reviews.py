"""The rules by which GitHub accepts a review."""

from dataclasses import dataclass, field

from .diff import Change, Row
from .issues import BODY_LIMIT
from .messages import Refusal
from .pulls import now

_STATES = {
    None: "PENDING",
    "COMMENT": "COMMENTED",
    "APPROVE": "APPROVED",
    "REQUEST_CHANGES": "CHANGES_REQUESTED",
}
_COMMENT_FIELDS = {"path", "body", "position", "line", "side", "start_line", "start_side"}


@dataclass(frozen=True)
class Anchor:
    change: Change
    row: Row
    line: int
    side: str
    start_line: int | None
    start_side: str | None


@dataclass(frozen=True)
class Comment:
    id: int
    posted: dict
    anchor: Anchor
    thread: int
    """The id of its thread's first comment."""


@dataclass
class Review:
    id: int
    login: str
    body: str
    commit_id: str
    state: str
    comments: list[Comment]
    created_at: str = field(default_factory=now)

    def visible_to(self, login):
        return self.state != "PENDING" or login == self.login


def submit(pull, login, posted, ids):
    """Stores the review and returns it, or refuses and stores nothing."""
    event, body, commit = posted.get("event"), posted.get("body", ""), posted.get("commit_id", pull.head)
    if event in ("COMMENT", "REQUEST_CHANGES") and not body.strip():
        raise _refusal(f"Body is required for {event}")
    _check_length(body)
    if login == pull.author and event == "APPROVE":
        raise _refusal("Can not approve your own pull request")
    if login == pull.author and event == "REQUEST_CHANGES":
        raise _refusal("Can not request changes on your own pull request")
    if any(review.login == login and review.state == "PENDING" for review in pull.reviews):
        raise _refusal("User can only have one pending review per pull request")
    if commit != pull.head and commit not in pull.commits:
        raise _refusal("The commitOID is not part of the pull request")
    comments = [_comment(next(ids), each, pull.changes(commit)) for each in posted.get("comments", [])]
    review = Review(next(ids), login, body, commit, _STATES[event], comments)
    pull.reviews.append(review)
    return review


def threads(pull):
    """Each thread's comments, with their reviews, by the id of the first."""
    found = {}
    for review in pull.reviews:
        for comment in review.comments:
            found.setdefault(comment.thread, []).append((review, comment))
    return found


def reply(pull, thread, login, body, ids):
    """GitHub files a reply under a review of its own, which has no body."""
    _check_length(body)
    review, first = threads(pull)[thread][0]
    comment = Comment(next(ids), first.posted | {"body": body}, first.anchor, thread)
    pull.reviews.append(Review(next(ids), login, "", review.commit_id, "COMMENTED", [comment]))
    return pull.reviews[-1], comment


def edit(comment, body):
    _check_length(body)
    comment.posted["body"] = body


def edit_body(review, body):
    _check_length(body)
    review.body = body


def anchor_at_head(pull, review, comment):
    """Returns where the comment stands in the pull's present diff, or None if it is outdated."""
    was = comment.anchor
    if review.commit_id == pull.head:
        return was
    since = pull.store.changes(review.commit_id, pull.head).get(was.change.path)
    place = {"path": was.change.path, "side": was.side, "start_side": was.start_side or "RIGHT"}
    for key, line, side in (("line", was.line, was.side), ("start_line", was.start_line, was.start_side)):
        if line is not None:
            place[key] = since.follow(line) if since and side == "RIGHT" else line
    if None in place.values():
        return None
    try:
        return _anchor(place, pull.changes())
    except Refusal:
        return None


def _comment(number, posted, changes):
    if unknown := sorted(posted.keys() - _COMMENT_FIELDS):
        raise _refusal(f"Field is not defined on DraftPullRequestReviewThread: {', '.join(unknown)}")
    if not posted["body"].strip():
        raise _refusal("Body can't be blank")
    _check_length(posted["body"])
    return Comment(number, posted, _anchor(posted, changes), number)


def _anchor(place, changes):
    change = changes.get(place["path"])
    if change is None:
        raise _refusal("Path could not be resolved")
    if "position" in place:
        return _anchor_by_position(place, change)
    side, start_side = place.get("side", "RIGHT"), place.get("start_side", "RIGHT")
    if not {side, start_side} <= {"LEFT", "RIGHT"}:
        raise _refusal("Side must be one of: LEFT, RIGHT")
    end = change.row(side, place["line"]) if "line" in place else None
    if end is None:
        raise _refusal("Line could not be resolved")
    if "start_line" not in place:
        return Anchor(change, end, place["line"], side, None, None)
    start = change.row(start_side, place["start_line"])
    if start is None or start.hunk != end.hunk:
        raise _refusal("Start line must be part of the same hunk as the line")
    if start.position >= end.position:
        raise _refusal("Start line must precede the end line")
    return Anchor(change, end, place["line"], side, place["start_line"], start_side)


def _anchor_by_position(place, change):
    row = next((row for row in change.rows if row.position == place["position"]), None)
    if row is None or place.keys() - {"path", "body", "position"}:
        raise _refusal("Position could not be resolved")
    return Anchor(change, row, row.right or row.left, "RIGHT" if row.right else "LEFT", None, None)


def _check_length(body):
    if len(body) > BODY_LIMIT:
        raise _refusal(f"Body is too long (maximum is {BODY_LIMIT} characters)")


def _refusal(reason):
    # As on GitHub, the reason never says which comment is at fault.
    return Refusal(422, "Unprocessable Entity", [reason])
