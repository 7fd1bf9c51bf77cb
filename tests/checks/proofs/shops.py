"""A repository with the bug of `tests.lanes`, and small graphs that prove changes to it."""

import json
import os
import shlex
import shutil
import socket
import sys
import threading
from base64 import b64encode
from contextlib import contextmanager, suppress
from itertools import count, pairwise
from pathlib import Path

import attractor
from attractor import Dot
from tests.lanes import FIXED, PROJECT, REPORT, STRONG, TEST_FILE, Script
from tests.projects import tool
from tests.repositories import commit, git

NODES = {
    "ready": '[type="check.ready"]',
    "red": '[type="check.red"]',
    "given": '[type="check.red", given=true]',
    "green": '[type="check.green"]',
    "regression": '[type="check.regression"]',
    "resists": '[type="check.cheat"]',
    "objections": '[type="check.objections"]',
    "offer": '[type="work.offer"]',
    "gate": '[shape=hexagon, label="Go on?"]',
    "write_test": '[prompt="Write the tests that decide", draft="test",'
    ' tools="write_file, bash, define_done"]',
    "repair": '[prompt="Change the code so that it meets", draft="change", sees="test"]',
    "critic": '[prompt="You had no part in it", sees="change, test", ask_verdict=true,'
    ' tools="bash, raise_objection"]',
}


def line(names, **own):
    """A graph that takes these steps in turn, and ends at the first that fails."""
    steps = ["start", *names.split(), "done"]
    nodes = [f"{name} {(NODES | own)[name]}" for name in steps[1:-1]]
    edges = [
        f"{one} -> {other}" + ("" if one in ("start", "gate", "critic") else ' [condition="outcome=success"]')
        for one, other in pairwise(steps)
    ]
    return graph("\n".join([*nodes, *edges]))


def graph(body):
    return Dot(f"digraph {{ start [shape=Mdiamond] done [shape=Msquare]\n{body} }}")


def writes(files, more=""):
    """A node that stands in for a model."""
    commands = [
        f"mkdir -p {Path(path).parent} && printf %s {shlex.quote(text)} > {path}"
        for path, text in files.items()
    ]
    return step(" && ".join(commands), more)


def step(script, more=""):
    """A node that runs any text as a script."""
    encoded = b64encode(script.encode()).decode()
    return tool(f"echo {encoded} | base64 -d > /tmp/step && bash -e /tmp/step", more or 'draft="change"')


def last(result):
    """The node at which a run ended, with what it said."""
    return result.stages[-1].node, result.stages[-1].notes


def proven(result):
    return bool(result.work.commits and result.work.commits.proven)


@contextmanager
def by_luck(passes):
    """A service's port, and a test that passes in the runs whose numbers `passes` takes, from 1."""

    def serve():
        """The bot's own look at the port comes first."""
        with suppress(OSError):
            for number in count():
                with server.accept()[0] as connection, suppress(OSError):
                    connection.sendall(b"%d" % passes(number))

    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        test = f"""import socket, unittest
class Luck(unittest.TestCase):
    def test_luck(self):
        with socket.create_connection(("127.0.0.1", {port})) as one:
            assert one.recv(1) == b"1"
"""
        threading.Thread(target=serve, daemon=True).start()
        yield port, test
        server.shutdown(socket.SHUT_RDWR)


class Shop:
    def __init__(self, root, models):
        self.root, self.repository, self.models = root, root / "repository", models
        self.environment = models.environment("openai-compatible") | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(root / "home"),
            "ATTRACTOR_MODEL": "openai-compatible/gpt-4o",
        }
        self.params = {"issue": REPORT}
        self._logs = (root / f"run-{number}" for number in count())

    def base(self, files=None, **settings):
        own = {".github/attractor.yml": json.dumps(settings)}
        wanted = PROJECT | own | (files or {})
        self.commit = commit(
            self.repository, {path: text for path, text in wanted.items() if text is not None}
        )
        return self

    def head(self, files):
        """Work that is already begun, on a branch."""
        git(self.repository, "switch", "-c", "work")
        self.params |= {"base": self.commit, "head": commit(self.repository, files)}
        git(self.repository, "switch", "main")
        return self

    def fixed(self, files=None):
        return self.head({TEST_FILE: STRONG, "stats.py": FIXED} | (files or {}))

    def leave(self, files):
        """Files that are not committed."""
        for name, text in files.items():
            (path := self.repository / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return self

    def run(self, pipeline, script=None, params=None, **options):
        self.script = self.models.script = script or Script()
        return attractor.run(
            pipeline, params=self.params | (params or {}), logs_root=next(self._logs), **self._usual | options
        )

    def resume(self, result, script=None, **options):
        """From a copy of what the bot carries to another machine."""
        self.script = self.models.script = script or self.script
        copy = next(self._logs)
        left = shutil.ignore_patterns("worktrees", "transcript*")
        shutil.copytree(result.directory, copy, symlinks=True, ignore=left)
        return attractor.resume(copy, **self._usual | options)

    def published(self, result, path):
        return git(self.repository, "show", f"{result.work.commits.head}:{path}") + "\n"

    def changed(self, result):
        commits = result.work.commits
        return git(self.repository, "diff", "--name-only", "--no-renames", commits.base, commits.head).split(
            "\n"
        )

    @property
    def _usual(self):
        return {"cwd": self.repository, "environment": self.environment}
