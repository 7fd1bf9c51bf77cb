"""An unbroken job, and the same job broken once, each on its own copy of GitHub."""

import difflib
import os
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.standins.github import GitHubStandIn
from tests.standins.models import ModelStandIn
from tests.standins.runner import Runner

from .sight import has_stopped, sight
from .stories import Stage, Story
from .troubles import Spot, Trouble, spots

_SHORT_LEASE = {"ATTRACTOR_POLL_SECONDS": "10"}
"""The next job has to wait for three of these after a kill."""


class Recording(NamedTuple):
    story: Story
    stage: Stage
    before: GitHubStandIn
    """As it was when the event came."""
    event: tuple
    after: GitHubStandIn
    spots: list[Spot]


class Case(NamedTuple):
    recording: Recording
    spot: Spot
    kind: str

    def __str__(self):
        return f"{self.recording.stage.name}: {self.kind} at {self.spot}"


class Verdict(NamedTuple):
    ending: str
    """When the result was that of the unbroken run, or else "wrong" or "not reached"."""
    details: str = ""


def record(story, directory):
    with ExitStack() as stack:
        hub = stack.enter_context(GitHubStandIn(directory / "github"))
        for stage in story.stages:
            event, place = stage.deed(hub), directory / stage.name
            before = hub.twin(place / "before")
            with _stand_ins(before, stage, place) as (after, models, runner):
                job = runner.wake(event)
                checking_out = len(after.git_requests)
                if job.run().code:
                    raise RuntimeError(f"The unbroken job failed:\n{job.stdout}{job.stderr}")
                roles = sorted(map(story.role, models.requests))
                found = list(spots(after, after.requests, after.git_requests[checking_out:], roles))
            yield Recording(story, stage, before, event, after, found)
            hub = stack.enter_context(after.twin(place / "next"))


def every_case(recordings):
    for recording in recordings:
        yield from (Case(recording, spot, kind) for spot in recording.spots for kind in spot.kinds)


def try_out(case):
    story, stage, before, event, unbroken, _ = case.recording
    trouble = Trouble(case.spot, case.kind)
    with TemporaryDirectory() as place, _stand_ins(before, stage, Path(place)) as (hub, models, runner):
        jobs = [trouble.run(runner.wake(event, _SHORT_LEASE), hub, models, story.role)]
        if not trouble.struck:
            return Verdict("not reached")
        ending = "in the same job" if sight(hub) == sight(unbroken) else "after the next event"
        jobs.append(runner.wake(event).run())
        if commanded := has_stopped(hub):
            ending = "after a command"
            jobs.append(runner.wake(hub.comment(hub.numbered(1), story.command)).run())
        wanted, seen = sight(unbroken, commanded), sight(hub, commanded)
    said = "\n".join(f"Job {at} exited {job.code}: {job.stderr[-1500:]}" for at, job in enumerate(jobs, 1))
    differences = "\n".join(difflib.unified_diff(wanted, seen, "unbroken", "broken", n=1, lineterm=""))
    crashed = any("Traceback" in job.stderr for job in jobs)
    return Verdict("wrong" if differences or crashed or jobs[-1].code else ending, f"{differences}\n{said}")


@contextmanager
def _stand_ins(source, stage, directory):
    with source.twin(directory / "github") as hub, ModelStandIn(stage.script) as models:
        variables = models.environment("openai-compatible") | {
            "ATTRACTOR_MODEL": "openai-compatible/gpt-4o",
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        }
        runner = Runner(directory, hub, variables)
        runner.lane_token = hub.token(contents="write", issues="write", checks="write")
        yield hub, models, runner
