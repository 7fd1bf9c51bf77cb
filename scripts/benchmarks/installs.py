"""Installs each tool with the same Python and pip, and with no download cache."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

ROOT = Path(__file__).resolve().parents[2]
PEER_VERSION = "0.49.0"

_CACHE = ROOT / ".cache/benchmark"
# Nothing else is passed on, so byte code is written, and no key or tracing setting reaches either side.
BARE = {
    "PATH": os.environ["PATH"],
    "PYTHONPATH": str(ROOT),
    "PYTHONPYCACHEPREFIX": str(_CACHE / "byte-code"),
    "LANG": "C.UTF-8",
}


@dataclass(frozen=True)
class Install:
    home: Path

    @property
    def venv(self):
        return self.home / "venv"

    @property
    def python(self):
        return self.venv / "bin/python"

    @property
    def stamp(self):
        """Written when the install is complete. It holds the path of the Python that made it."""
        return self.home / "installed"

    def made_with(self, python):
        return self.stamp.exists() and self.stamp.read_text() == python

    def mebibytes(self):
        return sum(path.lstat().st_size for path in self.home.rglob("*") if not path.is_dir()) / 2**20

    def forget_runs(self):
        """Removes the byte code that runs have written, which leaves it as it was just after the install."""
        installed = self.stamp.stat().st_mtime_ns
        for path in self.home.rglob("*.pyc"):
            if path.stat().st_mtime_ns > installed:
                path.unlink()

    def clear(self):
        if self.home.exists():
            shutil.rmtree(self.home)
        self.home.mkdir(parents=True)

    def provide(self, pins):
        """With the Python that runs this, unless they are there already."""
        wanted = " ".join([sys.version, *pins])
        if not self.made_with(wanted):
            print(f"Installing {self.home.name}.", file=sys.stderr)
            self.clear()
            output([sys.executable, "-I", "-m", "venv", self.venv])
            output([self.python, "-I", "-m", "pip", "install", "--no-compile", *pins], environment=os.environ)
            self.stamp.write_text(wanted)


OURS = Install(_CACHE / "attractor")
TERMINAL = Install(_CACHE / "terminal")
PEER = Install(_CACHE / "pr-agent")
LANGGRAPH = Install(_CACHE / "langgraph")
MINI = Install(_CACHE / "mini-swe-agent")


def output(command, cwd=ROOT, environment=BARE):
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode:
        said = (done.stdout + done.stderr)[-3000:]
        raise SystemExit(f"error: {shlex.join(map(str, command))} failed:\n{said}")
    return done.stdout


def install_ours(python, install=OURS):
    """Gives the seconds. A runner starts from a copy of this repository that holds no byte code."""
    install.clear()
    action = install.home / "action"
    listing = ("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in filter(None, subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")):
        if os.path.lexists(ROOT / name):
            (action / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, action / name, follow_symlinks=False)
    # The Action takes the first python3 on the path.
    chosen = install.home / "bin/python3"
    chosen.parent.mkdir()
    chosen.write_text(f'#!/bin/sh\nexec {shlex.quote(python)} "$@"\n')
    chosen.chmod(0o755)
    path = f"{chosen.parent}{os.pathsep}{os.environ['PATH']}"
    return _timed(install, python, [[action / "scripts/install-action", install.venv]], PATH=path)


def install_terminal(python):
    """The Action's lock leaves out what draws on a terminal."""
    install_ours(python, TERMINAL)
    lock = [
        "--no-compile",
        "--no-deps",
        "--require-hashes",
        "--requirement",
        ROOT / "requirements/terminal.txt",
    ]
    _timed(TERMINAL, python, [[*_pip(TERMINAL, python), *lock]])


def install_peer(python):
    """Gives the seconds. Like ours, its environment holds no pip."""
    PEER.clear()
    create = [python, "-I", "-m", "venv", "--without-pip", PEER.venv]
    return _timed(PEER, python, [create, [*_pip(PEER, python), f"pr-agent[github]=={PEER_VERSION}"]])


def _pip(install, python):
    return [
        python,
        "-I",
        "-m",
        "pip",
        "--python",
        install.python,
        "install",
        "--quiet",
        "--disable-pip-version-check",
    ]


def _timed(install, python, commands, **variables):
    environment = os.environ | {"PIP_NO_CACHE_DIR": "1", **variables}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    began = perf_counter()
    for command in commands:
        output(command, environment=environment)
    seconds = perf_counter() - began
    install.stamp.write_text(python)
    return seconds
