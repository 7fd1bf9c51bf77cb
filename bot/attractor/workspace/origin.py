"""Fetches from and pushes to the checkout's `origin`."""

import asyncio
from dataclasses import dataclass

from attractor.record.faults import Fault, Outage
from attractor.record.secrets import basic_credentials
from attractor.record.token import BadCredentials, Token
from attractor.workspace.git import Git, GitError
from attractor.workspace.repository import Repository

_DEPTHS = (50, 500, 5000)
ALL_HISTORY = 2**31 - 1
_PAUSES = (1, 4)
_PASSING_TROUBLE = (
    "error: 429",
    "error: 5",
    "HTTP 5",
    "early EOF",
    "Empty reply",
    "Connection reset",
    "hung up",
    "timed out",
    "Could not resolve host",
    "Failed to connect",
)
_BAD_CREDENTIALS = ("could not read Username", "Authentication failed", "error: 401", "HTTP 401")


class PushRefused(Fault):
    def __init__(self, ref: str, said: str) -> None:
        super().__init__(
            f"Could not push {ref} ({said[:1000]}). Check that the job's permissions include "
            "`contents: write`, and that no rule forbids it."
        )
        self.said = said


def tracking_ref(branch: str) -> str:
    return f"refs/remotes/origin/{branch}"


@dataclass(frozen=True)
class Origin:
    repository: Repository
    plain: Git
    """Without the token."""
    token: Token | None = None
    url: str = ""

    @classmethod
    async def of(cls, repository: Repository, token: Token) -> "Origin":
        url = await repository.git.text("ls-remote", "--get-url", "origin")
        settings = [("gc.auto", "0"), ("maintenance.auto", "false")]
        if token.mint:  # once refused, git would go on with the credentials of whoever runs the server
            settings.append(("credential.helper", ""))
        over_http = url.startswith(("https://", "http://"))
        return cls(repository, repository.git.with_settings(*settings), token if over_http else None, url)

    @property
    def git(self) -> Git:
        """With the token as it is now."""
        if self.token is None:
            return self.plain
        # The empty value drops the header that actions/checkout may have left: GitHub refuses two.
        key = f"http.{self.url}.extraheader"
        header = f"Authorization: basic {basic_credentials(self.token.value)}"
        return self.plain.with_settings((key, ""), (key, header))

    async def fetch_change(self, base_branch: str, head: str, also: str) -> str:
        """Fetches a commit, the branch that it is aimed at and one more branch. Gives the merge base."""
        wanted = [head, *(f"+refs/heads/{name}:{tracking_ref(name)}" for name in {base_branch, also})]
        for depth in (*_DEPTHS, ALL_HISTORY):
            shallow = bool(self.repository.shallow_commits)
            await self.fetch(*wanted, depth=depth)
            if base := await self.repository.merge_base(tracking_ref(base_branch), head):
                await fetch_contents(self.git, base, head, tracking_ref(also))
                return base
            if not shallow:
                break
        raise Fault(f"{head[:7]} shares no history with {base_branch}. Rebase it onto that branch.")

    async def fetch(self, *wanted: str, depth: int | None = None) -> None:
        # --depth would cut the history of a full clone.
        options = [f"--depth={depth}"] if depth and self.repository.shallow_commits else []
        await self._read(
            "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *options, "origin", *wanted
        )

    async def tips(self, *refs: str) -> dict[str, str]:
        listing = await self._read("ls-remote", "origin", *refs)
        return {name: commit for commit, name in map(str.split, listing.splitlines())}

    async def move(self, ref: str, old: str | None, new: str | None) -> bool:
        """Compares and swaps. None is a ref that doesn't exist. False if it was no longer `old`."""
        options = ("--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
        for pause in (*_PAUSES, None):
            try:
                await self._ask(
                    "push", *options, f"--force-with-lease={ref}:{old or ''}", "origin", f"{new or ''}:{ref}"
                )
                return True
            except GitError as error:
                # A push can be stored and still end in an error.
                if (now := (await self.tips(ref)).get(ref)) != old:
                    return now == new
                if not _passing(error):
                    raise PushRefused(ref, error.said) from None
                await _wait(pause, error)
        raise AssertionError

    async def _read(self, *arguments: str) -> str:
        for pause in (*_PAUSES, None):
            try:
                return await self._ask(*arguments)
            except GitError as error:
                if any(words in error.said for words in _BAD_CREDENTIALS):
                    raise BadCredentials(error.said, bool(self.token and self.token.mint)) from None
                if "error: 429" in error.said or "HTTP 429" in error.said:
                    raise Outage("Origin's rate limit is used up. Run the job again later.") from None
                if not _passing(error):
                    raise Fault(
                        f"Could not fetch from origin ({error.said}). Check that the job's permissions "
                        "include `contents: read`, and that the checkout is of this repository."
                    ) from None
                await _wait(pause, error)
        raise AssertionError

    async def _ask(self, *arguments: str) -> str:
        used = await self.token.current() if self.token else ""
        try:
            return await self.git.text(*arguments)
        except GitError as error:
            refused = any(words in error.said for words in _BAD_CREDENTIALS)
            if not (refused and self.token and await self.token.renew(used)):
                raise
        return await self.git.text(*arguments)


def _passing(error: GitError) -> bool:
    return any(words in error.said for words in _PASSING_TROUBLE)


async def _wait(pause: int | None, error: GitError) -> None:
    """None after the last try."""
    if pause is None:
        raise Outage(f"Origin did not answer ({error.said[:1000]}). Run the job again.") from None
    await asyncio.sleep(pause)


async def fetch_contents(git: Git, *commits: str) -> None:
    """A partial clone lacks file contents until git needs them, and a throwaway checkout can't fetch."""
    if await git.answer("config", "--bool", "remote.origin.promisor") == "true":
        empty = await git.text("hash-object", "-t", "tree", "--stdin")
        for commit in commits:
            await git.output("diff-tree", "-r", "--shortstat", empty, commit)
