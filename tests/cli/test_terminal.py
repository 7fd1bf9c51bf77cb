import os
import pty
import re
import select
import signal
import termios

import pytest

from tests.cli.graphs import GATE, dot, tool

ASKING = dot(GATE + tool("build", "until test -e free; do sleep 0.02; done") + "start -> build -> ask")


class Terminal:
    def __init__(self):
        self.ours, self.theirs = pty.openpty()
        termios.tcsetwinsize(self.ours, (24, 100))
        self.shown = b""

    def expect(self, pattern):
        while not re.search(pattern, self.shown.decode(errors="replace")):
            assert self.more(30), self.shown

    def more(self, seconds):
        ready = select.select([self.ours], [], [], seconds)[0]
        self.shown += os.read(self.ours, 65_536) if ready else b""
        return bool(ready)


@pytest.fixture
def terminal():
    opened = Terminal()
    yield opened
    os.close(opened.ours)
    os.close(opened.theirs)


@pytest.fixture
def asked(start, terminal, project):
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal.theirs)
    process = start("run", "--dot-source", ASKING, variables={"TERM": "xterm"}, **streams)
    terminal.expect(r"build.*running.* s")
    (project / "free").touch()
    terminal.expect(r"(?s)Ship it\?.*> $")
    return process


def test_live_stages_make_way_for_a_question(asked, terminal):
    assert not terminal.more(0.3)
    os.write(terminal.ours, b"n\n")
    terminal.expect(r"(?s)undone.*succeeded")
    assert asked.wait(30) == 0


def test_ctrl_c_at_a_question_leaves_a_run_to_resume(asked, terminal):
    asked.send_signal(signal.SIGINT)
    terminal.expect("attractor resume")
    assert asked.wait(30) == 1


def test_ctrl_d_at_a_question_parks_the_run(asked, terminal):
    os.write(terminal.ours, b"\x04")
    terminal.expect("--answer N")
    assert asked.wait(30) == 3
