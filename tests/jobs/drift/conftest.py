import re

import pytest

from tests.drifts import PROJECT, script


class Watched:
    """A repository whose README has drifted. Each run gets a new process and a new depth-1 clone."""

    def __init__(self, hub, runner, models):
        self.hub, self.runner = hub, runner
        self.token = runner.lane_token
        models.script = script()
        hub.commit("main", PROJECT, signed=True)

    def push(self, files):
        return self.hub.commit("main", files, signed=True)

    def settle(self, settings):
        self.push({".github/attractor.yml": settings})

    def run(self, *arguments, event="schedule", code=0):
        job = self.runner.wake((event, {}), {"GITHUB_TOKEN": self.token}).run(*arguments)
        assert job.code == code, job.stdout + job.stderr
        return job

    def say(self, text, code=0, **options):
        job = self.runner.wake(self.hub.comment(self.issue, text, **options)).run()
        assert job.code == code, job.stdout + job.stderr
        return job

    @property
    def issue(self):
        return list(self.hub.issues.values())[-1]

    @property
    def ids(self):
        return re.findall(r"^\*\*(?:High|Medium|Low):.* `(\w{10})`", self.issue.body, re.MULTILINE)

    @property
    def last_comment(self):
        return self.hub.comments(self.issue)[-1]["body"]


@pytest.fixture
def watched(hub, runner, models):
    return Watched(hub, runner, models)
