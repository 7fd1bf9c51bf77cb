import asyncio
import os
from dataclasses import dataclass

import pytest

from attractor.agent.builtin import CODING_TOOLS
from attractor.agent.ending import ByVerdict
from attractor.agent.loop import Loop
from attractor.agent.profiles import Profile
from attractor.agent.task import Task
from attractor.agent.tool import Desk
from attractor.agent.verdict import REPORT_OUTCOME
from attractor.llm.providers import connect, find_endpoint
from attractor.record.entries import Begun
from attractor.record.journal import VERSION, Journal
from attractor.record.secrets import Secrets
from attractor.record.transcript import Prompt, Transcript
from attractor.workspace.repository import Repository
from attractor.workspace.sandbox import Sandbox, clean_environment
from attractor.workspace.snapshot import snapshot
from tests.agent.hosts import host as host
from tests.repositories import commit
from tests.standins.models import Say


@dataclass
class Worked:
    outcome: object
    results: list
    """What each tool call gave, in order."""


@pytest.fixture
def work(tmp_path, models):
    """Runs the agent in the sandbox, on a checkout of `files`. A turn is a reply or a list of calls."""

    async def run(files, environment, verdict, options):
        head = commit(tmp_path / "project", files)
        repository = await Repository.open(tmp_path / "project", environment)
        sandbox = Sandbox.on_this_machine(environment, [repository.root, tmp_path / "run"])
        journal = Journal.create(
            tmp_path / "run", Secrets(), Begun(version=VERSION, pipeline="p", params={}, time="")
        )
        model = connect(find_endpoint("anthropic/claude-sonnet-5-6", models.environment("anthropic")))
        async with (
            snapshot(repository, head, clean_environment(environment, ()), sandbox) as workspace,
            workspace.shell(writable=True) as shell,
        ):
            tools = [*CODING_TOOLS, REPORT_OUTCOME]
            task = Task("System.", [Prompt(text="Go.")], tools, model, Profile("anthropic/claude"), **options)
            transcript = Transcript(journal, "a#1", task.opening())
            conclusion = await Loop(
                task, ByVerdict(shell, verdict), transcript, Desk(shell, journal, "a#1")
            ).work()
        await model.close()
        return Worked(conclusion.outcome, [text for request in models.requests for text in request.results])

    def start(*turns, files=None, environment=None, max_turns=20, verdict="optional", **task):
        replies = [Say(calls=turn) if isinstance(turn, list) else turn for turn in turns]
        models.script = lambda request: replies.pop(0) if replies else Say("Done.")
        variables = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home"), **(environment or {})}
        return asyncio.run(run(files or {}, variables, verdict, {"max_turns": max_turns, **task}))

    return start
