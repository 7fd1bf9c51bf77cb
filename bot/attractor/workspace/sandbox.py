"""Runs commands under bubblewrap: own processes, no network, no credentials, and no writes outside."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from attractor.record.faults import Fault
from attractor.workspace import toolchains

_ISOLATION = ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
_QUIET_TOOLS = {"LANG": "C.UTF-8", "TERM": "dumb", "PAGER": "cat", "GIT_TERMINAL_PROMPT": "0"}
_SCRATCH = Path("/tmp")


class NoSandbox(Fault):
    """Commands can't be confined on this machine."""


class Mount(NamedTuple):
    source: Path
    target: Path


def clean_environment(environment: Mapping[str, str], passed: Sequence[str]) -> dict[str, str]:
    names = (*toolchains.VARIABLES, *passed)
    home = environment.get("HOME", "/").rstrip("/") or "/home/sandbox"
    return {"PATH": os.defpath, "HOME": home, **_QUIET_TOOLS} | {
        name: environment[name] for name in names if name in environment
    }


@dataclass(frozen=True)
class Sandbox:
    program: str
    home: Path
    readable: list[Path]
    private: list[Path] = field(default_factory=list)

    @classmethod
    def on_this_machine(cls, environment: Mapping[str, str], private: list[Path]) -> "Sandbox":
        """`private` are directories that stay out of sight, wherever they lie."""
        program = shutil.which("bwrap", path=environment.get("PATH"))
        if program is None:
            raise NoSandbox(
                "The sandbox needs bubblewrap, which is not installed. Install it (on Debian and Ubuntu: "
                "sudo apt-get install bubblewrap). It runs on Linux only."
            )
        home = Path(clean_environment(environment, ())["HOME"])
        return cls(program, home, toolchains.readable(environment, home, private), private)

    def command(self, checkout: Mount, writable: bool, scratch: Path, extra: Sequence[Mount]) -> list[str]:
        """What goes before a command to confine it."""
        argv = [self.program, *_ISOLATION, "--dev", "/dev", "--proc", "/proc", *self._system()]
        argv += ["--bind", str(scratch), str(_SCRATCH)]
        # Mount points must not lie in the scratch: a command could swap one for a link to anywhere.
        targets = (self.home, checkout.target, *self.readable, *(mount.target for mount in extra))
        for top in sorted({Path(*path.parts[:3]) for path in targets if _SCRATCH in path.parents}):
            argv += ["--tmpfs", str(top)]
        if self.home != _SCRATCH:
            argv += ["--tmpfs", str(self.home)]
        for path in self.readable:
            argv += ["--ro-bind", str(path), str(path)]
        for path in self._hidden():
            argv += ["--tmpfs", str(path)]
        argv += ["--bind" if writable else "--ro-bind", str(checkout.source), str(checkout.target)]
        for mount in extra:
            argv += ["--ro-bind", str(mount.source), str(mount.target)]
        return [*argv, "--remount-ro", "/", "--chdir", str(checkout.target), "--"]

    def _system(self) -> Iterator[str]:
        for path in map(Path, toolchains.SYSTEM):
            if path.is_symlink():
                yield from ("--symlink", str(path.readlink()), str(path))
            elif path.exists():
                yield from ("--ro-bind", str(path), str(path))

    def _hidden(self) -> Iterator[Path]:
        visible = [*map(Path, toolchains.SYSTEM), *self.readable]
        for path in (*self.private, *map(Path, toolchains.HIDDEN_IN_SYSTEM)):
            if path.is_dir() and any(path.is_relative_to(other) for other in visible):
                yield path


def refusal(said: str) -> Fault:
    """For a sandbox that did not start."""
    return NoSandbox(
        f"The sandbox won't start ({' '.join(said.split())}). It needs unprivileged user namespaces. On "
        "Ubuntu 24.04 and later, allow them with "
        "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`. "
        "In a container, run on a virtual machine instead."
    )
