import asyncio
from collections import Counter
from itertools import count

import pytest

from attractor.engine.builtin import STRUCTURAL
from attractor.engine.execute import execute
from attractor.engine.nodes import NodeType, Run
from attractor.graph.build import build_graph
from attractor.graph.lint import lint
from attractor.record.budget import Budget, Caps
from attractor.record.entries import Begun
from attractor.record.journal import FILE_NAME, VERSION, Journal
from attractor.record.outcome import Outcome
from attractor.record.secrets import Secrets
from tests.projects import project as project


class Rehearsal:
    """Runs a graph whose box nodes follow a script. Running it again resumes it.

    A script gives each node its acts, one for each call, and the last repeats. An act is a status,
    the fields of an outcome, an exception to raise, "hang", or an async function of the visit.
    """

    def __init__(self, directory, body, params, secrets):
        self.directory = directory
        self.graph = build_graph(f"digraph {{ {body} }}", "p.dot")
        self.secrets = Secrets(secrets)
        self.types = {kind.name: kind for kind in (*STRUCTURAL, NodeType("codergen", self._act))}
        assert [found for found in lint(self.graph, self.types) if found.severity == "error"] == []
        Journal.create(directory, self.secrets, Begun(version=VERSION, pipeline="p", params=params, time=""))
        self.file = directory / FILE_NAME

    def run(self, minutes=1, **script):
        return asyncio.run(self.start(minutes, **script))

    async def start(self, minutes=1, **script):
        self._script, self._calls = script, Counter()
        self.paths, self.events, self.contexts = [], [], {}
        self.journal = Journal.read(self.directory).reopened(self.secrets)
        budget = Budget(Caps(usd=1, minutes=minutes, tokens=1000), self.journal)
        return await execute(self.graph, Run(self.journal, budget, self.events.append, self.types))

    @property
    def route(self):
        return " ".join(path.rpartition("/")[2].partition("#")[0] for path in self.paths)

    async def _act(self, visit):
        self.paths.append(visit.path)
        self.contexts[visit.path] = dict(visit.context)
        acts = self._script.get(visit.node.id, "success")
        acts = acts if isinstance(acts, list) else [acts]
        act = acts[min(self._calls[visit.node.id], len(acts) - 1)]
        self._calls[visit.node.id] += 1
        if callable(act):
            act = await act(visit)
        if isinstance(act, Exception):
            raise act
        if act == "hang":
            await asyncio.Event().wait()
        return Outcome(status=act) if isinstance(act, str) else Outcome(**{"status": "success", **act})


@pytest.fixture
def rehearse(tmp_path):
    numbers = count()
    return lambda body, params=None, secrets=(): Rehearsal(
        tmp_path / str(next(numbers)), body, params or {}, secrets
    )
