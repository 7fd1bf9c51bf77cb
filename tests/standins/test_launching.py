"""A forked process can't be told from one that started cold."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.cli.graphs import commands, wait_until
from tests.standins.launching import COMMAND, launch


@pytest.fixture
def start(tmp_path, tmp_path_factory):
    home = str(tmp_path_factory.mktemp("home"))

    def begin(arguments, command, **variables):
        environment = {"PATH": os.environ["PATH"], "HOME": home, **variables}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return launch(arguments, command, cwd=tmp_path, env=environment, **pipes)

    return begin


@pytest.mark.parametrize(("arguments", "code"), [(["--help"], 0), (["lint", "é.dot"], 1), (["nope"], 2)])
def test_it_says_the_same_and_ends_the_same(start, arguments, code):
    forked, cold = (start(arguments, command) for command in (None, COMMAND))
    assert forked.communicate() == cold.communicate() != ("", "")
    assert forked.returncode == cold.returncode == code


def test_it_is_our_child_shows_its_own_variables_and_dies_of_a_signal(start, tmp_path):
    process = start(["run", "--dot-source", commands(wait="touch begun; sleep 60")], None, KEY="planted")
    with process:
        try:
            wait_until((tmp_path / "begun").exists)
            shown = Path(f"/proc/{process.pid}/environ").read_bytes().split(b"\0")
            status = Path(f"/proc/{process.pid}/status").read_text()
        finally:
            process.kill()
    assert {each.partition(b"=")[0] for each in shown if each} == {b"PATH", b"HOME", b"KEY", b"LC_CTYPE"}
    assert b"KEY=planted" in shown
    assert f"PPid:\t{os.getpid()}\n" in status
    assert process.returncode == -signal.SIGKILL
