import os
import sys
from pathlib import Path

import pytest

from tests.lanes import PROJECT, REPORT, Script, act

NOTE = """digraph note {
    start [shape=Mdiamond]
    write [prompt="Write a note."]
    sure  [shape=hexagon, label="Keep it?"]
    tidy  [prompt="Tidy the note."]
    done  [shape=Msquare]
    start -> write -> sure
    sure -> tidy [label="Approve"]
    tidy -> done
}"""


class Lane:
    """A repository with a bug report. Each event gets a new process and a new depth-1 clone."""

    def __init__(self, hub, runner, models):
        self.hub, self.runner, self.models = hub, runner, models
        runner.variables["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        hub.commit("main", PROJECT, signed=True)
        self.issue = hub.open_issue("The mean is rounded down", REPORT)
        self.branch = f"attractor/issue-{self.issue.number}"
        self.command = None
        self.script()

    def script(self, **roles):
        self.models.script = self.model = Script(**roles)

    def settle(self, settings, **files):
        self.hub.commit("main", {".github/attractor.yml": settings, **files}, signed=True)

    def bind(self, pipeline=NOTE, settings="", replies=None):
        """A pipeline of the repository's own, for the label and the command `note`. It runs no tests."""
        bound = "pipelines: {labels: {note: note}, commands: {note: note}}"
        self.settle(f"{bound}\n{settings}", **{".github/attractor/note.dot": pipeline})
        self.script(other=replies or [act({"NOTE": "rough"}), act({"NOTE": "tidy"})])

    def push(self, files, branch=None):
        return self.hub.commit(branch or self.branch, files, "A change by hand")

    def wake(self, event, code=0, **variables):
        job = self.runner.wake(event, variables).run(command=self.command)
        assert job.code == code, job.stdout + job.stderr
        return job

    def label(self, name="ready:spec", code=0, **options):
        return self.wake(self.hub.label(self.issue, name, **options), code)

    def say(self, text, on=None, code=0, **options):
        return self.wake(self.hub.comment(on or self.issue, text, **options), code)

    def said(self, kind, on=None):
        comments = self.hub.comments(on or self.issue)
        return [one["body"] for one in comments if one["body"].startswith(f"<!-- attractor:{kind} ")]

    @property
    def notice(self):
        return self.said("notice")[-1]

    @property
    def lead(self):
        return self.notice.splitlines()[1]

    @property
    def pull(self):
        [pull] = self.hub.pulls.values()
        return pull

    @property
    def run_refs(self):
        return [name for name in self.hub.refs() if name.startswith("refs/attractor/")]

    def file(self, path, branch=None):
        return self.hub.files(branch or self.branch)[path].decode()

    def titles(self):
        """Of the commits that the branch has and main doesn't, oldest first."""
        merged = {commit.sha for commit in self.hub.log("main")}
        own = [commit for commit in self.hub.log(self.branch) if commit.sha not in merged]
        return [commit.message.splitlines()[0] for commit in reversed(own)]


@pytest.fixture
def lane(hub, runner, models):
    return Lane(hub, runner, models)
