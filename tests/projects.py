"""A scratch project in which a test runs pipelines through the library."""

import json
import os
import sys
from collections import Counter, defaultdict
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pytest

import attractor
from attractor import Dot, Outcome, events
from tests.standins.models import Call, ModelStandIn, Say

ON_SUCCESS = '[condition="outcome=success"]'
ON_FAIL = '[condition="outcome=fail"]'


def tool(command, more=""):
    """The attributes of a node that runs a command."""
    return f"[shape=parallelogram, tool_command={json.dumps(command)} {more}]"


def report(status="success", text="", **fields):
    return Say(text, [Call("report_outcome", {"status": status, **fields})])


def write(files, text=""):
    """A reply that writes files and reports a success."""
    calls = [Call("write_file", {"path": path, "content": content}) for path, content in files.items()]
    return Say(text, [*calls, *report().calls])


def route(result):
    return " ".join(stage.node for stage in result.stages)


class EveryProvider(ModelStandIn):
    @property
    def variables(self):
        return self.environment("anthropic") | self.environment("openai") | self.environment("gemini")


class Project:
    """A pipeline is a path, a `Dot`, or the body of a digraph.

    A script gives a node one act or a list of them, of which the last repeats. In `play` no model is asked,
    and an act is a status, the fields of an outcome, an exception or a function of the visit. In `run` an act
    is a model's reply.
    """

    def __init__(self, root, stack):
        self.directory = root / "project"
        self.directory.mkdir()
        self.environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(root / "home"),
        }
        self.events = []
        self.visits = defaultdict(list)
        """For each node that was played, the context of each of its attempts."""
        self.requests = defaultdict(list)
        self.models = None
        self._logs = (root / f"run-{number}" for number in count())
        self._stack = stack
        self._at_work = set()

    def add(self, name, text):
        (path := self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"digraph {{ {text} }}" if name.endswith(".dot") else text)

    def read(self, name):
        return (self.directory / name).read_text()

    def lint(self, pipeline, **options):
        return attractor.lint(_named(pipeline), cwd=self.directory, environment=self.environment, **options)

    def play(self, pipeline, script=None, **options):
        options["node_types"] = {"codergen": self._act, **options.get("node_types", {})}
        return self._begin(pipeline, script, options)

    def run(self, pipeline, script=None, **options):
        self.models = self.models or self._stack.enter_context(EveryProvider(self._reply))
        environment = self.environment | self.models.variables
        usual = {"environment": environment, "model": "openai-compatible/gpt-4o"}
        return self._begin(pipeline, script, usual | options)

    def resume(self, script=None, **options):
        """Goes on with the latest run."""
        if script is not None:
            self._script, self._calls = script, Counter()
        return attractor.resume(self.logs, **self._options | options)

    def prompt(self, node, number=0):
        """What a node's model was told that is new to its conversation."""
        request = self.requests[node][number]
        return request.latest or request.prompt

    def heard(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def _begin(self, pipeline, script, options):
        self._script, self._calls, self.logs = script or {}, Counter(), next(self._logs)
        simulate = options.pop("simulate", False)
        usual = {"cwd": self.directory, "environment": self.environment, "on_event": self._hear}
        self._options = usual | options
        return attractor.run(_named(pipeline), logs_root=self.logs, simulate=simulate, **self._options)

    def _hear(self, event):
        self.events.append(event)
        if isinstance(event, events.StepStarted):
            self._at_work = self._at_work | {event.path}
        elif isinstance(event, events.Step | events.Interrupted):
            self._at_work = self._at_work - {event.path}

    def _next(self, node, usual):
        acts = self._script.get(node, usual)
        acts = acts if isinstance(acts, list) else [acts]
        self._calls[node] += 1
        return acts[min(self._calls[node], len(acts)) - 1]

    async def _act(self, visit):
        self.visits[visit.node.id].append(dict(visit.context))
        act = self._next(visit.node.id, "success")
        if callable(act):
            act = await act(visit)
        if isinstance(act, Exception):
            raise act
        return Outcome(status=act) if isinstance(act, str) else Outcome(**{"status": "success", **act})

    def _reply(self, request):
        """The request is that of the step at work whose logged prompt it holds."""
        logged = (self.logs / "steps" / path / "prompt.md" for path in self._at_work)
        prompts = {file.read_text(): file.parent.name for file in logged if file.exists()}
        # A prompt is a whole JSON string, or follows a blank line in one.
        sent = json.dumps(request.body).replace("\\n\\n", '"')
        [prompt] = (text for text in prompts if json.dumps(text).replace("\\n\\n", '"') in sent)
        node = prompts[prompt].partition("#")[0]
        self.requests[node].append(request)
        return self._next(node, Say(f"The answer of {node}."))


def _named(pipeline):
    return Dot(f"digraph {{ {pipeline} }}") if isinstance(pipeline, str) else pipeline


@pytest.fixture
def project(tmp_path):
    with ExitStack() as stack:
        yield (made := Project(tmp_path, stack))
    assert made.models is None or made.models.refused == []
