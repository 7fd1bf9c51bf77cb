"""Says where a run stands: in its pull request, in a new comment, and in the status comment."""

from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import quote

from attractor.github.api import ACTIONS_LOGIN, Forbidden, Refused
from attractor.github.models import Pull
from attractor.jobs.job import Report
from attractor.jobs.lane.lease import Lease
from attractor.jobs.lane.setting import Setting
from attractor.jobs.lane.thread import Thread, own_branch
from attractor.jobs.lane.voice import Voice
from attractor.record.faults import Fault
from attractor.views.account import Account


@dataclass(frozen=True)
class Announcer:
    setting: Setting
    thread: Thread
    lease: Lease
    voice: Voice

    async def announce(self, account: Account) -> Report:
        """Every write in here is safe to repeat. The run is let go only once all are made."""
        ticket, pull = self.lease.claim.ticket, self.thread.pull
        assert ticket
        own = not self.thread.is_pull(ticket.subject)
        account = replace(
            account,
            issue=self.thread.number if own else None,
            approver=ticket.approver,
            anew=ticket.anew,
            edited=own and bool(ticket.issue) and ticket.issue != self.thread.digest,
            ci_waits=await self.setting.api.login() in ("", ACTIONS_LOGIN),
        )
        if own and not self.setting.runner.dry_run:
            pull, account = await self._pull_request(account, ticket.pull)
        consumed = self.lease.claim.consumed
        notice = await self.voice.say(
            "notice", ticket.subject, ticket.order.id, account.notice(), consumed, account.state
        )
        await self.voice.status(account.status(self.voice.url), consumed)
        if account.state in ("waiting", "stopped") or (account.compare and account.state != "ended"):
            self.lease.amend(
                due=False, anew=False, asked_in=notice, pull=pull.number if own and pull else ticket.pull
            )
        else:
            self.lease.claim = self.lease.claim.model_copy(update={"ticket": None})
        return Report(
            account.state,
            account.message,
            account.ok,
            account.summary(),
            account.result,
            self.voice.url,
            pull_url=pull.url if pull and account.commits else "",
        )

    async def _pull_request(self, account: Account, known: int | None) -> tuple[Pull | None, Account]:
        pulls, commits, branch = self.setting.pulls, account.commits, own_branch(self.thread.number)
        if commits is None:
            return None, account
        pull = await pulls.of_branch(branch)
        if pull and pull.state != "open":
            if pull.number == known or pull.head == commits.head:
                return pull, replace(account, pull=pull.number)  # whoever closed it meant that
            pull = None
        if account.ending == "abandoned":
            return await self._close(pull, commits.head), replace(account, pull=pull.number if pull else None)
        if pull is None and account.ending:
            return None, account
        title, body = (
            self.setting.secrets.redact(account.title),
            self.setting.secrets.redact(account.description()),
        )
        try:
            if pull is None:
                pull = await pulls.open(
                    branch, self.setting.home.default_branch, title, body, not account.ready
                )
        except Refused as refusal:
            home = self.setting.home
            link = f"{home.url}/compare/{quote(home.default_branch)}...{branch}?expand=1"
            return None, replace(account, compare=link, trouble=str(refusal))
        account = replace(account, pull=pull.number, by_hand=not await self.setting.api.is_us(pull.author))
        try:
            if not account.by_hand and (pull.title, pull.body) != (title, body):
                pull = await pulls.update(pull, title=title, body=body)
            pull = await pulls.set_draft(pull, not account.ready)
        except Forbidden:
            wanted = "ready for review" if account.ready else "a draft"
            account = replace(
                account, trouble=f"GitHub would not let the bot make it {wanted}. Do that by hand."
            )
        return pull, account

    async def _close(self, pull: Pull | None, head: str) -> Pull | None:
        """A pull request keeps its commits, so a branch that holds only ours can go with it."""
        if pull:
            pull = await self.setting.pulls.update(pull, state="closed")
            with suppress(Fault):
                await self.setting.origin.move(f"refs/heads/{pull.head_branch}", head, None)
        return pull
