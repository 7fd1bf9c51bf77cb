"""Stands in for an Actions runner: a new checkout and a new process for each event."""

import json
import os
import subprocess
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from tests.standins.launching import COMMAND, launch

__all__ = ["COMMAND", "Job", "Runner"]


@dataclass
class Job:
    directory: Path
    environment: dict

    @property
    def checkout(self):
        return self.directory / "checkout"

    def start(self, *arguments, command=None):
        """`command=COMMAND` makes it a cold start."""
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        return launch(["action", *arguments], command, cwd=self.checkout, env=self.environment, **pipes)

    def run(self, *arguments, command=None):
        return self.finish(self.start(*arguments, command=command))

    def finish(self, process):
        self.stdout, self.stderr = process.communicate(timeout=300)
        self.code = process.returncode
        return self

    @property
    def outputs(self):
        lines = Path(self.environment["GITHUB_OUTPUT"]).read_text().splitlines()
        return dict(line.split("=", 1) for line in lines)

    @property
    def summary(self):
        return Path(self.environment["GITHUB_STEP_SUMMARY"]).read_text()


class Runner:
    def __init__(self, directory, hub, variables=None):
        self.directory = directory
        self.hub = hub
        self.token = hub.token()
        self.lane_token = hub.token(contents="write", issues="write", pull_requests="write")
        self.variables = variables or {}
        """What the workflow sets, such as a model's key."""
        self._numbers = count(1)

    def job(self, pull, event="pull_request", payload=None, variables=None, **checkout):
        """A variable given as None is left out."""
        return self._job(pull, event, payload or self.hub.event(pull), self.token, variables, checkout)

    def wake(self, event, variables=None):
        """The job for a `(name, payload)` that the hub gave, with a token that may write."""
        name, payload = event
        pull = self.hub.pulls[payload["number"]] if name == "pull_request" else None
        # Once a pull is merged, its events run on the branch that it went into.
        return self._job(
            None if pull and pull.merged else pull, name, payload, self.lane_token, variables, {}
        )

    def _job(self, pull, event, payload, token, variables, checkout):
        directory = self.directory / f"job-{next(self._numbers)}"
        for name in ("home", "temp"):
            (directory / name).mkdir(parents=True)
        self.hub.checkout(pull, directory / "checkout", token=token, **checkout)
        (directory / "event.json").write_text(json.dumps(payload))
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": directory / "home",
            "SSL_CERT_DIR": directory / "home",  # the stand-ins need no certificates, which are slow to read
            "RUNNER_TEMP": directory / "temp",
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": directory / "event.json",
            "GITHUB_REPOSITORY": self.hub.repository,
            "GITHUB_WORKSPACE": directory / "checkout",
            "GITHUB_API_URL": self.hub.url,
            "GITHUB_GRAPHQL_URL": self.hub.graphql_url,
            "GITHUB_TOKEN": token,
            "GITHUB_OUTPUT": directory / "temp/output",
            "GITHUB_STEP_SUMMARY": directory / "temp/summary.md",
            **self.variables,
            **(variables or {}),
        }
        return Job(directory, {name: str(value) for name, value in environment.items() if value is not None})
