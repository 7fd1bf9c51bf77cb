import asyncio
import os
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from attractor.workspace.in_place import in_place
from tests.repositories import commit


@dataclass
class Place:
    """A user's machine: a home, and a project that is not yet a repository."""

    project: Path
    home: Path
    environment: dict
    warnings: list = field(default_factory=list)

    def open(self, directory=None, *, passed=(), private=(), sandboxed=True, network=False):
        directory = directory or self.project
        return in_place(
            directory, self.environment, passed, list(private), sandboxed, network, self.warnings.append
        )

    def use(self, work, directory=None, **options):
        """Calls an async function with the workspace."""

        async def start():
            async with self.open(directory, **options) as workspace:
                return await work(workspace)

        return asyncio.run(start())

    def run(self, command, directory=None, **options):
        return self.use(lambda workspace: self.sh(workspace, command), directory, **options)

    @staticmethod
    async def sh(workspace, command):
        """The output of a script whose every command must succeed."""
        async with workspace.shell(writable=True) as shell:
            seen = await shell.run(["bash", "-ec", command], 30, split=True)
        assert seen.exit_code == 0, seen
        return seen.output.rstrip()


@pytest.fixture
def place(tmp_path):
    project, home = tmp_path / "project", tmp_path / "home"
    project.mkdir()
    home.mkdir()
    return Place(project, home, {"PATH": os.environ["PATH"], "HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"})


@pytest.fixture
def project(place):
    """The place's project, with one commit on main."""
    commit(place.project, {"a": "1\n", "src/b": "2\n"}, "First")
    return place.project


@pytest.fixture(params=[True, False], ids=["sandboxed", "bare"])
def sandboxed(request):
    return request.param
