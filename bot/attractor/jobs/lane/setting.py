"""What every part of one job shares."""

from dataclasses import dataclass
from time import monotonic

from attractor.github.api import Api
from attractor.github.issues import Issues
from attractor.github.models import Home
from attractor.github.pulls import Pulls
from attractor.jobs.job import Runner
from attractor.record.secrets import Secrets
from attractor.runs.trusted import Trusted
from attractor.workspace.origin import Origin, fetch_contents, tracking_ref
from attractor.workspace.repository import Repository


@dataclass(frozen=True)
class Setting:
    runner: Runner
    api: Api
    issues: Issues
    pulls: Pulls
    home: Home
    origin: Origin
    trusted: Trusted
    began: float

    @classmethod
    async def of(cls, runner: Runner, api: Api) -> "Setting":
        began, issues = monotonic(), Issues(api)
        home = await issues.home()
        repository = await Repository.open(runner.checkout, runner.environment)
        origin = await Origin.of(repository, runner.access.token)
        default = tracking_ref(home.default_branch)
        await origin.fetch(f"+refs/heads/{home.default_branch}:{default}", depth=1)
        await fetch_contents(origin.git, default)
        return cls(
            runner, api, issues, Pulls(api), home, origin, await Trusted.at(repository, default), began
        )

    @property
    def secrets(self) -> Secrets:
        return Secrets.of(self.runner.environment, self.trusted.settings.env)
