import subprocess

import pytest

from tests.repositories import ENVIRONMENT
from tests.standins.runner import COMMAND


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def attractor(tmp_path, project):
    def run(*arguments, **variables):
        environment = ENVIRONMENT | {"HOME": str(tmp_path / "home")} | variables
        return subprocess.run(
            [*COMMAND, *map(str, arguments)], cwd=project, env=environment, capture_output=True, text=True
        )

    return run
