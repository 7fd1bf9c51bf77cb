"""Jobs as the App, without the queue."""

import asyncio
import os
import sys
from itertools import count
from pathlib import Path

from attractor.github.models import Payload
from attractor.jobs.dispatch import handle
from attractor.server.config import Config
from attractor.server.installations import equipped
from tests.standins.github import AppStandIn


class Machine:
    def __init__(self, directory, hub, variables=None):
        self.hub, self.app, self.data = hub, AppStandIn(hub), directory / "data"
        (directory / "home").mkdir(exist_ok=True)
        self.variables = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(directory / "home"),
            "ATTRACTOR_DATA_DIR": str(self.data),
            **(variables or {}),
        }
        self._jobs = count(1)

    @property
    def config(self):
        return Config.read(self.app.environment | self.variables)

    def equipped(self, repository=None):
        directory = self.data / f"jobs/{next(self._jobs)}"
        return equipped(self.config, repository or self.hub.repository, None, directory)

    def use(self, work, repository=None):
        """Calls an async function with a job's runner."""

        async def job():
            async with self.equipped(repository) as runner:
                return await work(runner)

        return asyncio.run(job())

    def wake(self, event):
        return self.use(lambda runner: handle(event[0], Payload.model_validate(event[1]), runner))
