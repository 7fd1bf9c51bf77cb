"""Pull requests, and the refs that GitHub keeps for them."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from .issues import Issue
from .messages import invalid
from .repository import Repository


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(eq=False, kw_only=True)
class Pull(Issue):
    store: Repository = field(repr=False)
    branch: str
    base: str
    draft: bool
    fork: bool
    merged: bool = False
    head: str | None = None
    previous_head: str | None = None
    base_sha: str | None = None
    merge_sha: str | None = None
    """None while the pull has a conflict."""
    reviews: list = field(default_factory=list, repr=False)
    requested_reviewers: list[str] = field(default_factory=list)
    resolved: set[int] = field(default_factory=set)
    """Review threads."""
    resolvers: dict[int, str] = field(default_factory=dict)
    """Who resolved each, where that was not octocat."""
    reactions: dict[int, list[tuple[str, str]]] = field(default_factory=dict)
    """For a review comment, each login with the reaction as GraphQL names it."""

    permission = "pull_requests"

    @property
    def node_id(self):
        return f"PR_{1000 + self.number}"

    @property
    def commits(self):
        return self.store.commits(self.base_sha, self.head)

    def changes(self, commit=None):
        commit = commit or self.head
        fork_point = self.store.merge_base(self.base_sha, commit)
        return self.store.changes(fork_point, commit) if fork_point else {}

    def set_state(self, state, login):
        if state == "open" != self.state:
            if self.merged:
                raise invalid("PullRequest", "state cannot be changed. The pull request has been merged.")
            if self.store.tip(self.branch) is None:
                reason = f"state cannot be changed. The {self.branch} branch has been deleted."
                raise invalid("PullRequest", reason)
        super().set_state(state, login)

    def follow_branches(self):
        if self.state != "open":
            return
        head, base = self.store.tip(self.branch), self.store.tip(self.base)
        if head is None or base is None:
            self.set_state("closed", self.author)
            return
        if (head, base) == (self.head, self.base_sha):
            return
        if head != self.head:
            self.previous_head, self.head = self.head, head
            self.store.point(f"refs/pull/{self.number}/head", head)
        self.base_sha = base
        self.merge_sha = self.store.merge_commit(base, head, f"Merge {head} into {base}")
        self.store.point(f"refs/pull/{self.number}/merge", self.merge_sha)
