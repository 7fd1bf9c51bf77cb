"""A program that embeds the agent, with a project and a scripted model."""

import asyncio
import inspect
import os
from functools import wraps

import pytest

from attractor.agent import AgentOptions, Tool, create_agent
from tests.standins.models import Call, Say

MODELS = {"anthropic": "claude-sonnet-5-6", "openai": "gpt-6.2-sol", "gemini": "gemini-3.5-flash"}


def synchronous(test):
    """Runs an async test, and closes its host's agents in the same event loop."""

    @wraps(test)
    def run(**fixtures):
        async def whole():
            try:
                async with asyncio.timeout(90):
                    await test(**fixtures)
            finally:
                for agent in fixtures["host"].agents:
                    await agent.close()

        asyncio.run(whole())

    run.__signature__ = inspect.signature(test)
    return run


def call(name, /, **arguments):
    return Call(name, arguments)


def declared(name, handler, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return Tool(name, "A tool of the host.", schema, handler)


class Host:
    def __init__(self, root, models):
        self.models = models
        self.home, self.directory = root / "home", root / "project"
        self.directory.mkdir()
        self.agents = []

    def script(self, *turns):
        """A turn is a reply, a list of calls, or a function of the request. Then the model says Done."""
        left = list(turns)

        def reply(request):
            turn = left.pop(0) if left else Say("Done.")
            turn = turn(request) if callable(turn) else turn
            return Say(calls=turn) if isinstance(turn, list) else turn

        self.models.script = reply

    def add(self, name, content):
        (path := self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.directory / name).read_text()

    def variables(self, provider="anthropic"):
        own = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "XDG_STATE_HOME": "",
            "XDG_CONFIG_HOME": "",
        }
        return own | self.models.environment(provider)

    def options(self, provider="anthropic", environment=None, **options):
        usual = {"model": MODELS.get(provider), "approvals": "allow", "working_directory": self.directory}
        variables = self.variables(provider) | (environment or {})
        return AgentOptions(provider=provider, environment=variables, **usual | options)

    async def agent(self, provider="anthropic", **options):
        self.agents.append(await create_agent(self.options(provider, **options)))
        return self.agents[-1]

    async def session(self, provider="anthropic", **options):
        return await (await self.agent(provider, **options)).create_session()

    async def turn(self, *turns, **options):
        """One turn of a new agent, by this script."""
        self.script(*turns)
        return await watch(await (await self.session(**options)).start_turn("Go."))

    @property
    def results(self):
        """What the model has been given for its calls."""
        return [text for request in self.models.requests for text in request.results]

    @property
    def stored(self):
        return sorted(self.home.glob(".local/state/attractor/sessions/*/*/transcript.jsonl"))


class Watched:
    """A turn's events, which are checked against the contract's laws of order."""

    def __init__(self, events):
        self.events = events
        self.result = events[-1].payload
        self.code = self.result.error and self.result.error.code
        self.text = "".join(part.text for part in self.result.content)
        self.resolutions = [payload.resolution for payload in self.of("tool_result")]
        self.outcomes = [resolution.outcome for resolution in self.resolutions]
        self.progress = [payload.data["kind"] for payload in self.of("progress")]
        types = [event.type for event in events]
        assert [event.sequence for event in events] == list(range(1, len(events) + 1))
        assert (types[0], types[-1]) == ("turn_started", "terminal")
        assert types.count("turn_started") == types.count("terminal") == 1
        calls = [payload.call.call_id for payload in self.of("tool_call")]
        assert sorted(set(calls)) == sorted(resolution.call_id for resolution in self.resolutions)
        requests = [payload.request.request_id for payload in self.of("approval_request")]
        assert sorted(requests) == sorted(one.resolution.request_id for one in self.of("approval_decision"))
        assert self.text == "".join(part.text for delta in self.of("output_delta") for part in delta.content)
        assert self.result.usage == (events[-2].payload.snapshot if "usage" in types else None)
        assert (self.result.state == "success") == (self.result.error is None)
        assert self.result.error is None or self.result.error.remedy

    def of(self, kind):
        return [event.payload for event in self.events if event.type == kind]


async def watch(turn):
    return Watched([event async for event in turn.events()])


@pytest.fixture
def host(tmp_path, models):
    made = Host(tmp_path, models)
    made.script()
    return made
