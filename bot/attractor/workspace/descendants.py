"""Finds and ends what a command started, also when that has left the command's process group."""

import asyncio
import os
import signal
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_GRACE_SECONDS = 2
_POLL_SECONDS = 0.05
_MOST_ROUNDS = 20


class _Process(NamedTuple):
    pid: int
    parent: int
    group: int
    session: int
    born: int
    """With the id, it tells a process from a later one that got the same id."""
    threads: int


class Descendants:
    """Outside a sandbox, an orphan in a session of its own is known only by a variable that it inherits."""

    def __init__(self, confined: bool) -> None:
        self._confined = confined
        self._known: set[tuple[int, int]] = set()
        self.variables = {} if confined else {f"ATTRACTOR_COMMAND_{uuid.uuid4().hex[:12]}": "1"}

    async def ask_to_end(self, leader: int) -> None:
        """Sends SIGTERM, and waits until all have gone or their time is up."""
        if self._confined:
            # The group is bubblewrap's own. Left running, it would kill the rest once the first had gone.
            signal_group(leader, signal.SIGSTOP)
        else:
            self._find(leader)  # while they still have their parents
            signal_group(leader, signal.SIGTERM)
        for process in self._find(leader):
            if process.group != leader:
                _send(process, signal.SIGTERM)
        with suppress(TimeoutError):
            async with asyncio.timeout(_GRACE_SECONDS):
                while self._running(leader):
                    await asyncio.sleep(_POLL_SECONDS)

    def kill(self, leader: int) -> None:
        """A sandbox needs none of this, since its processes end with it."""
        killed: set[tuple[int, int]] = set()
        for _ in range(0 if self._confined else _MOST_ROUNDS):
            if not (found := [one for one in self._find(leader) if (one.pid, one.born) not in killed]):
                break
            for process in found:
                _send(process, signal.SIGKILL)
            killed |= {(process.pid, process.born) for process in found}

    def _running(self, leader: int) -> bool:
        if not Path("/proc/self/stat").exists():
            return signal_group(leader, 0)
        return any(not self._confined or process.group != leader for process in self._find(leader))

    def _find(self, leader: int) -> list[_Process]:
        """Parents come before their children."""
        every = sorted(_processes(), key=lambda process: process.born)
        since = next((process.born for process in every if process.pid == os.getpid()), 0)
        children: dict[int, list[_Process]] = {}
        found = []
        for process in (process for process in every if process.born >= since):
            if (
                process.session == leader
                or (process.pid, process.born) in self._known
                or self._marks(process)
            ):
                found.append(process)
            else:
                children.setdefault(process.parent, []).append(process)
        for process in found:
            found.extend(children.pop(process.pid, ()))
        self._known |= {(process.pid, process.born) for process in found}
        return found

    def _marks(self, process: _Process) -> bool:
        with suppress(OSError):
            return any(
                name.encode() in Path(f"/proc/{process.pid}/environ").read_bytes() for name in self.variables
            )
        return False


def tree_of(leader: int) -> dict[int, int]:
    """The processes of a sandbox, each with the number of its threads."""
    if not Path("/proc/thread-self/children").exists():  # then every process of the machine has to be read
        return {process.pid: process.threads for process in Descendants(confined=True)._find(leader)}
    tree, pending = {}, [leader]
    for pid in pending:
        with suppress(OSError):
            threads = list(Path(f"/proc/{pid}/task").iterdir())
            tree[pid] = len(threads)
            for thread in threads:
                with suppress(OSError):
                    pending.extend(map(int, (thread / "children").read_bytes().split()))
    return tree


def signal_group(leader: int, number: int) -> bool:
    """Whether the group had a process."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)
        return True
    return False


def _send(process: _Process, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(process.pid, number)


def _processes() -> Iterator[_Process]:
    """Those that still run. None where there is no /proc."""
    for directory in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            state, parent, group, session, *rest = (
                (directory / "stat").read_bytes().rpartition(b")")[2].split()
            )
            born, threads = int(rest[15]), int(rest[13])
            if state != b"Z" or threads > 1:  # its other threads may outlive its first
                yield _Process(int(directory.name), int(parent), int(group), int(session), born, threads)
