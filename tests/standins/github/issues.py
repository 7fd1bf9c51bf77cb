"""Issues, and what a pull shares with them: comments, labels and a history."""

import itertools
import time
from dataclasses import dataclass, field

from .messages import invalid

BODY_LIMIT = 65_536


class Clock:
    """Gives ids and times that only grow. It runs ahead rather than give one second twice."""

    def __init__(self):
        # As on GitHub, an event's id says nothing about its order among comments.
        self.comment_ids = itertools.count(3_000_000_001)
        self.event_ids = itertools.count(20_000_000_001)
        self._last = 0

    def now(self):
        self._last = max(int(time.time()), self._last + 1)
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self._last))


@dataclass(frozen=True)
class Label:
    id: int
    name: str
    color: str
    description: str | None


@dataclass(eq=False)
class Comment:
    id: int
    author: str
    body: str
    created_at: str
    updated_at: str


@dataclass(frozen=True)
class Event:
    id: int
    kind: str
    actor: str
    at: str
    details: dict


@dataclass(eq=False, kw_only=True)
class Issue:
    clock: Clock = field(repr=False)
    number: int
    title: str
    body: str | None
    author: str
    state: str = "open"
    closed_at: str | None = None
    editor: str | None = None
    edited_at: str | None = None
    """Of the body alone."""
    labels: list[Label] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list, repr=False)
    history: list[Event] = field(default_factory=list, repr=False)

    permission = "issues"

    def __post_init__(self):
        self.created_at = self._touch()

    def add_comment(self, login, body):
        _check_comment(body)
        at = self._touch()
        self.comments.append(Comment(next(self.clock.comment_ids), login, body, at, at))
        return self.comments[-1]

    def edit_comment(self, comment, body):
        _check_comment(body)
        comment.body, comment.updated_at = body, self._touch()

    def add_label(self, label, login):
        self.labels.append(label)
        self._record("labeled", login, label={"name": label.name, "color": label.color})

    def remove_label(self, label, login):
        self.labels.remove(label)
        self._record("unlabeled", login, label={"name": label.name, "color": label.color})

    def edit(self, login, title, body):
        """Returns what changed, as a webhook tells it."""
        changes = {}
        if title not in (None, self.title):
            changes["title"] = {"from": self.title}
            self._record("renamed", login, rename={"from": self.title, "to": title})
            self.title = title
        if body not in (None, self.body):
            changes["body"] = {"from": self.body or ""}
            self.body, self.editor, self.edited_at = body, login, self._touch()
        return changes

    def set_state(self, state, login):
        if state != self.state:
            self._record("closed" if state == "closed" else "reopened", login)
            self.state, self.closed_at = state, self.updated_at if state == "closed" else None

    def _record(self, kind, login, **details):
        self.history.append(Event(next(self.clock.event_ids), kind, login, self._touch(), details))

    def _touch(self):
        self.updated_at = self.clock.now()
        return self.updated_at


def find_comment(hub, number):
    """Returns the comment's issue and the comment, or None."""
    for issue in (*hub.issues.values(), *hub.pulls.values()):
        for comment in issue.comments:
            if comment.id == number:
                return issue, comment
    return None


def check_length(resource, name, text, limit=BODY_LIMIT):
    if len(text) > limit:
        raise invalid(resource, f"{name.title()} is too long (maximum is {limit} characters)", field=name)


def _check_comment(body):
    if not body.strip():
        raise invalid("IssueComment", "Body cannot be blank", field="body")
    check_length("IssueComment", "body", body)
