"""What every part of one review job shares."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from attractor.checks.review.known import Known
from attractor.checks.review.settings import ReviewSettings
from attractor.github.api import Api
from attractor.github.models import Pull
from attractor.jobs.job import Runner
from attractor.jobs.review.memory import Memory
from attractor.jobs.review.notes import ReviewNote
from attractor.llm.providers import adapter_of, find_endpoint
from attractor.record.entries import Choices
from attractor.record.faults import Fault, Outage
from attractor.record.result import Result
from attractor.record.secrets import Secrets
from attractor.record.usage import Usage
from attractor.runs.plan import REVIEW_CAPS, Plan
from attractor.runs.review import Reviewed, review_plan, reviewing
from attractor.runs.trusted import Trusted
from attractor.workspace.origin import Origin, fetch_contents, tracking_ref
from attractor.workspace.process import both
from attractor.workspace.repository import Repository

_RUNS_IN_A_CAP = 5
_TOO_LITTLE = 0.2


@dataclass(frozen=True)
class Setting:
    runner: Runner
    api: Api
    pull: Pull
    memory: Memory
    origin: Origin
    trusted: Trusted
    base: str
    """The merge base."""
    commits: frozenset[str] = frozenset()
    """The pull request's own. Listed only if the merge base has moved under a head that was reviewed."""
    spent: list[Usage] = field(default_factory=list)
    """By each of this job's runs."""

    @classmethod
    async def of(cls, runner: Runner, api: Api, pull: Pull, memory: Memory, may_spend: bool) -> "Setting":
        repository = await Repository.open(runner.checkout, runner.environment)
        origin = await Origin.of(repository, runner.access.token)
        fetching = origin.fetch_change(pull.base_branch, pull.head, also=pull.default_branch)
        base = (await both(fetching, _load_the_likely_sdk(runner)))[0] if may_spend else await fetching
        trusted = await Trusted.at(repository, tracking_ref(pull.default_branch))
        last, commits = memory.last, ""
        if last and last.head == pull.head and last.base not in (None, base):
            commits = await repository.git.text("rev-list", f"{base}..{pull.head}")
        return cls(runner, api, pull, memory, origin, trusted, base, frozenset(commits.split()))

    @property
    def secrets(self) -> Secrets:
        return Secrets.of(self.runner.environment, self.trusted.settings.env)

    @property
    def current(self) -> ReviewNote | None:
        """The review of the change as it is. Another base branch can add commits with no push."""
        last = self.memory.last
        return last if last and last.head == self.pull.head and last.base not in self.commits else None

    @property
    def settings(self) -> ReviewSettings:
        return self.trusted.settings.review

    @property
    def cap_usd(self) -> float:
        """For all of the pull request's reviews and answers."""
        return self.settings.max_usd or _RUNS_IN_A_CAP * self._run_usd

    @property
    def affordable(self) -> bool:
        """A run with only a crumb left would spend it and get nowhere."""
        return self.cap_usd - self.memory.usd >= _TOO_LITTLE * min(self._run_usd, self.cap_usd)

    @property
    def is_near_the_cap(self) -> bool:
        return self.cap_usd - self.memory.usd < self._run_usd

    def cost_of(self, result: Result) -> float:
        caps = self.trusted.settings.budget.over(REVIEW_CAPS)
        return round(result.usage.usd + result.usage.unpriced * caps.usd / caps.tokens, 4)

    async def plan(
        self, known: Sequence[Known], last: Reviewed | None = None, name: str = "", may_run: bool = False
    ) -> Plan:
        pull, runner, repository = self.pull, self.runner, self.origin.repository
        plan = replace(
            review_plan(repository, self.trusted, runner.environment, runner.runs, name),
            choices=Choices(may_run_code=may_run or not pull.from_fork, foreign=True),
            emit=runner.emit,
            ceiling_usd=self.cap_usd - self.memory.usd if self.affordable else None,
        )
        description = f"{pull.title}\n\n{pull.body or ''}"
        plan = await reviewing(plan, repository, self.base, pull.head, description, last, known)
        stalls = self.memory.last.stalls if self.memory.last else 0
        scope = replace(plan.subject.scope, affordable=self.affordable, stalls=stalls)
        return replace(plan, subject=replace(plan.subject, scope=scope))

    async def last_reviewed(self) -> Reviewed | None:
        """None also if GitHub no longer has that commit, as long after a force-push."""
        last = self.memory.last
        if last is None or last.base is None:
            return None
        try:
            others = {last.base, last.head} - {self.base, self.pull.head}
            if absent := [name for name in others if not await self._has(name)]:
                await self.origin.fetch(*absent, depth=1)
            await fetch_contents(self.origin.git, *others)
        except Outage:
            raise
        except Fault:
            return None
        return Reviewed(last.base, last.head, last.owed_lines)

    async def _has(self, commit: str) -> bool:
        return bool(
            await self.origin.git.output(
                "rev-parse", "-q", "--verify", f"{commit}^{{commit}}", accept=(0, 1, 128)
            )
        )

    @property
    def _run_usd(self) -> float:
        return self.trusted.settings.budget.over(REVIEW_CAPS).usd


async def _load_the_likely_sdk(runner: Runner) -> None:
    """While git waits for the network. The settings, which may name another model, are not here yet."""
    await asyncio.sleep(0.001)  # git starts first
    with suppress(Fault):
        adapter_of(find_endpoint(runner.environment.get("ATTRACTOR_MODEL", "").strip(), runner.environment))
