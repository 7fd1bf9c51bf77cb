"""A small repository with two bugs in its past, and ways to evaluate on it."""

import asyncio
import json
import subprocess
import sys
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path

from attractor.evaluation.building import Builder
from attractor.evaluation.entry import Entry
from attractor.evaluation.leaks import Surroundings
from attractor.evaluation.past import Source
from attractor.evaluation.purse import Purse
from attractor.evaluation.records import Records
from attractor.evaluation.running import Terms, evaluate
from attractor.record.entries import Choices
from tests.lanes import BUGGY, FIXED, OLD_TESTS, OPENING, STRONG, TEST_FILE, TOP_TESTS
from tests.repositories import ENVIRONMENT, commit
from tests.standins.launching import launch
from tests.standins.models import Call

MODEL = "openai-compatible/gpt-4o"
TOP = "def top(values):\n    return max(values)\n"
SPACE = "".join(f"LIMIT_{number} = {number} * 1000\n" for number in range(12)) + "\n\n"
LAST = SPACE + "def last(values):\n    return sorted(values)[-1]\n"
HASTY = LAST.replace("sorted(values)", "list(values)")
RANK_TESTS = (
    OPENING.replace("stats", "rank") + "    def test_{}(self):\n        self.assertEqual(rank.last({}), 3)\n"
)
NEWS = "".join(f"This is release {number}.\n" for number in range(4))
SOLVE = Call("write_file", {"path": "stats.py", "content": FIXED})
ON_THE_BUG = Call(
    "report_finding",
    {
        "path": "stats.py",
        "line": 2,
        "quote": BUGGY.split("\n")[1],
        "severity": "high",
        "title": "The fraction is lost",
        "body": "mean([1, 2]) is 1.",
    },
)
QUICK_REVIEW = """digraph {
    start [shape=Mdiamond] diff [type="review.diff"] done [shape=Msquare]
    look [prompt="@prompts/look.md", tools="bash, report_finding"]
    start -> diff -> look -> done
}"""
QUICK_FIX = 'digraph { graph [goal="$goal"] start -> fix -> exit  fix [prompt="@prompts/fix.md"] }'
OWN = {
    ".github/attractor/quick-review.dot": QUICK_REVIEW,
    ".github/attractor/quick-fix.dot": QUICK_FIX,
    ".github/attractor/prompts/look.md": "Look for bugs.\n\n${review.diff}\n",
    ".github/attractor/prompts/fix.md": "Fix it.\n",
    ".github/attractor.yml": "pipelines: {pull_request: quick-review}\n",
}


class History:
    def __init__(self, directory):
        self.directory, self.root = directory, directory / "project"
        self.environment = ENVIRONMENT | {
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "HOME": str(directory / "home"),
        }
        first = {
            "stats.py": TOP,
            "rank.py": LAST,
            "tests/__init__.py": "",
            "tests/test_ranking.py": TOP_TESTS,
        }
        commit(self.root, first | {".gitignore": "/build/\n.venv/\n", "AGENTS.md": "Be brief."}, "Begin")
        self.new_code = commit(self.root, {"stats.py": BUGGY, TEST_FILE: OLD_TESTS}, "Add a mean")
        self.mean = commit(
            self.root, {"stats.py": FIXED, TEST_FILE: STRONG, "NEWS": NEWS}, "A mean loses its fraction"
        )
        self.regression = commit(self.root, {"rank.py": HASTY}, "Don't sort")
        unsorted = {
            "rank.py": f"# Ranks.\n{LAST}",
            "tests/test_rank.py": RANK_TESTS.format("unsorted", [3, 1]),
        }
        self.rank = commit(self.root, unsorted, "The last of unsorted values is wrong")
        commit(self.root, OWN | {"AGENTS.md": "A mean keeps its fraction."}, "Set the bot up")
        (self.root / "build").mkdir()
        (self.root / "build/stats.py").write_text(FIXED)

    def source(self, **variables):
        return asyncio.run(Source.around(self.root, self.environment | variables, None))

    def build(self, out=None, ref="HEAD", commits=100):
        builder = Builder(self.source(), out or self.directory / "cases", 30, 2, lambda text: None)
        return asyncio.run(builder.from_history(ref, commits))

    @cached_property
    def built(self):
        return self.build()

    @property
    def cases(self):
        assert self.built.cases
        return self.directory / "cases"

    def case(self, kind, name):
        return self.built.cases[f"{kind}-{name[:10]}"]

    @cached_property
    def shared(self):
        """What takes a while to work out, and is the same for every evaluation."""
        return {"surroundings": asyncio.run(Surroundings.of(self.source(), [])), "keys": {}}


class Trials:
    def __init__(self, history, models, directory):
        self.history, self.models, self.directory = history, models, directory
        self.variables = models.environment("openai-compatible") | {"ATTRACTOR_MODEL": MODEL}
        self._numbers = count()

    def run(self, pipeline, cases=None, out=None, usd=10, settings=None, variables=None, **terms):
        """`pipeline` is a name, or the body of a graph. Gives the attempts."""
        history = self.history
        self.records = Records(self.directory / (out or f"out-{next(self._numbers)}"))
        source = history.source(**self.variables | (variables or {}))
        if settings:
            changed = source.trusted.settings.model_copy(update=settings)
            source = replace(source, trusted=replace(source.trusted, settings=changed))
        if " " in pipeline:
            source, pipeline = source.with_files({"own.dot": f"digraph {{ {pipeline} }}"}), "own"
        cases = cases or [history.case("issue", history.mean)]
        terms = Terms(Purse(usd, self.records.spent), **history.shared | terms)

        async def work():
            entry = await Entry.of(source, named=pipeline, choices=Choices())
            await evaluate(entry, cases, self.records.directory, terms)

        asyncio.run(work())
        return self.records.attempts()

    def command(self, script, **options):
        """One attempt by a worker that runs a shell script, and says that it has succeeded."""
        worker = f'worker="command", worker_command={json.dumps(script)}, prompt="Fix it."'
        [attempt] = self.run(f"start -> work -> exit  work [{worker}]", **options)
        return attempt

    def start(self, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = self.history.environment | self.variables
        return launch(["eval", *map(str, arguments)], cwd=self.history.root, env=environment, **pipes)

    def attractor(self, *arguments):
        with self.start(*arguments) as process:
            said = process.communicate("")
        return subprocess.CompletedProcess(arguments, process.returncode, *said)
