"""Starts `attractor` as a new process, without paying for its imports each time."""

import atexit
import ctypes
import functools
import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

_OTHER_PYTHON = os.environ.get("BOT_PYTHON")
"""That of an installation to test in place of this one."""

COMMAND = [_OTHER_PYTHON or sys.executable, "-I", "-m", "attractor"]
"""A cold start, for a test of imports, of what they read from the environment, or of hash order."""

_ROOM = 32_000
"""For a process's variables, in bytes."""
_PR_SET_CHILD_SUBREAPER = 36
_lock = threading.Lock()


def launch(arguments, command=None, *, cwd, env, **streams):
    """A `Popen` with text streams. It is forked from a warm process, unless there is a `command` to run."""
    arguments = [*(command or COMMAND), *map(str, arguments)]
    # Python reads the locale only as it starts.
    own_locale = any(name.startswith(("LANG", "LC_")) for name in env)
    too_long = len(json.dumps([arguments, env], default=str)) > _ROOM
    cold = command or _OTHER_PYTHON or own_locale or too_long
    return (subprocess.Popen if cold else _Forked)(arguments, cwd=cwd, env=env, text=True, **streams)


class _Forked(subprocess.Popen):
    """A child like any other, so its pipes, signals and exit code need nothing from us."""

    def __init__(self, arguments, *, cwd, env, **streams):
        # Python sets LC_CTYPE when it starts with no locale.
        environment = {**env, "LC_CTYPE": "C.UTF-8"}
        request = {"directory": cwd, "environment": environment, "arguments": arguments[len(COMMAND) :]}
        self._request = json.dumps(request, default=os.fspath).encode()
        super().__init__(arguments, **streams)

    def _execute_child(self, *given):
        pipes = given[10:16]
        theirs = [number if end == -1 else end for number, end in enumerate((pipes[0], pipes[3], pipes[5]))]
        with _lock:
            line = _line_to_server()
            _adopt_orphans(True)
            try:
                socket.send_fds(line, [self._request], theirs)
                self.pid = int(line.recv(32))
            finally:
                _adopt_orphans(False)
        self._child_created = True
        self._close_pipe_fds(*pipes)


def _adopt_orphans(on):
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(on)):
        raise OSError(ctypes.get_errno(), "prctl failed")


@functools.cache
def _line_to_server():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        program = [sys.executable, "-I", Path(__file__).with_name("fork_server.py")]
        server = subprocess.Popen(program, stdin=theirs, env={"ROOM": " " * _ROOM})
    atexit.register(lambda: (ours.close(), server.wait()))
    if not ours.recv(32):
        raise RuntimeError("The bot could not be imported. The captured standard error says why.")
    return ours
