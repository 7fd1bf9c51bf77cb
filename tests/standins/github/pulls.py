"""Pull requests, and the refs that GitHub keeps for them."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from .repository import Repository


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(eq=False)
class Pull:
    store: Repository = field(repr=False)
    number: int
    branch: str
    base: str
    title: str
    body: str | None
    draft: bool
    fork: bool
    author: str
    state: str = "open"
    head: str | None = None
    previous_head: str | None = None
    base_sha: str | None = None
    merge_sha: str | None = None
    """None while the pull has a conflict."""
    created_at: str = field(default_factory=now)
    reviews: list = field(default_factory=list, repr=False)
    requested_reviewers: list[str] = field(default_factory=list)

    @property
    def commits(self):
        return self.store.commits(self.base_sha, self.head)

    def changes(self, commit=None):
        commit = commit or self.head
        fork_point = self.store.merge_base(self.base_sha, commit)
        return self.store.changes(fork_point, commit) if fork_point else {}

    def follow_branches(self):
        if self.state != "open":
            return
        head = self.store.tip(self.branch) or self.head
        base = self.store.tip(self.base) or self.base_sha
        if (head, base) == (self.head, self.base_sha):
            return
        if head != self.head:
            self.previous_head, self.head = self.head, head
            self.store.point(f"refs/pull/{self.number}/head", head)
        self.base_sha = base
        self.merge_sha = self.store.merge_commit(base, head, f"Merge {head} into {base}")
        self.store.point(f"refs/pull/{self.number}/merge", self.merge_sha)
