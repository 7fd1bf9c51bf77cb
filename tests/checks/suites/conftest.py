import asyncio
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest

from attractor.checks.suites.suite import find_suite
from attractor.workspace.in_place import in_place


@dataclass
class Project:
    root: Path

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(dedent(text).lstrip("\n"))
        return self

    def read(self, name):
        return (self.root / name).read_text() if (self.root / name).is_file() else ""

    def suite(self, command=None):
        paths = [path.relative_to(self.root).as_posix() for path in self.root.rglob("*") if path.is_file()]
        return find_suite(paths, self.read, command)

    def run(self, command=None, files=None, seconds=120):
        return self._in_shell(lambda shell: self.suite(command).run(shell, files, seconds))

    def measure(self, command=None):
        return self._in_shell(lambda shell: self.suite(command).measure(shell, "", 300))

    def _in_shell(self, work):
        environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

        async def start():
            async with (
                in_place(self.root, environment, (), [], sandboxed=True, network=False) as workspace,
                workspace.shell(writable=True) as shell,
            ):
                return await work(shell)

        return asyncio.run(start())


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return Project(tmp_path / "project")
