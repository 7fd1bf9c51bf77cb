import subprocess

import pytest

from tests.repositories import ENVIRONMENT
from tests.standins.runner import COMMAND


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def environment(tmp_path):
    return ENVIRONMENT | {"HOME": str(tmp_path / "home")}


@pytest.fixture
def attractor(environment, project):
    def run(*arguments, typed="", **variables):
        return subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=project,
            env=environment | variables,
            input=typed,
            capture_output=True,
            text=True,
            timeout=60,
        )

    return run


@pytest.fixture
def start(environment, project):
    """Leaves the command running. One that is still there when the test ends is stopped."""
    started = []

    def begin(*arguments, variables=None, **streams):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*COMMAND, *map(str, arguments)]
        variables = environment | (variables or {})
        started.append(subprocess.Popen(command, cwd=project, env=variables, text=True, **pipes | streams))
        return started[-1]

    yield begin
    for process in started:
        with process:
            process.terminate()


@pytest.fixture
def logs(tmp_path):
    """A run's directory, with a name that a shell needs quoted."""
    return tmp_path / "the run"
