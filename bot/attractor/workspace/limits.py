"""Holds one sandboxed command, with all that it starts, to a server's limits.

It is watched, since a limit on address space would stop node, Go and the JVM, which reserve far more than
they use, and since an ordinary user gets no control group.
"""

import asyncio
import os
import re
import resource
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from attractor.record.bounds import Limits
from attractor.record.faults import Fault
from attractor.workspace.descendants import tree_of
from attractor.workspace.process import observe

MB = 2**20

_LOOK_SECONDS = 0.1
_COUNT_SECONDS = 30
_RESIDENT = re.compile(r"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", re.MULTILINE)
_SHARED_OUT = re.compile(r"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.MULTILINE)


def by_the_kernel(limits: Limits) -> list[str]:
    """What goes before a command. It holds between two looks, and the watch then names the cause."""
    wanted = {
        "nproc": (resource.RLIMIT_NPROC, limits.processes + limits.processes // 4 + 1),
        "fsize": (resource.RLIMIT_FSIZE, limits.disk_mb * MB),
        "core": (resource.RLIMIT_CORE, 0),
    }
    options = []
    for name, (kind, most) in wanted.items():
        hard = resource.getrlimit(kind)[1]
        options.append(f"--{name}={most if hard == resource.RLIM_INFINITY else min(most, hard)}")
    prlimit, choom = (shutil.which(name, path=os.defpath) or name for name in ("prlimit", "choom"))
    # If the machine runs out of memory all the same, commands go before the server does.
    return [prlimit, *options, "--", choom, "-n", "1000", "--"]


def with_java_options(environment: Mapping[str, str], *options: str) -> dict[str, str]:
    own = environment.get("JAVA_TOOL_OPTIONS", "")
    return {**environment, "JAVA_TOOL_OPTIONS": " ".join([*options, own]).strip()}


def sized(environment: Mapping[str, str], limits: Limits) -> dict[str, str]:
    """A JVM fills a heap of a quarter of the machine's memory before it collects in earnest."""
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    percent = 100 * (limits.memory_mb * MB / 2) / machine
    return (
        with_java_options(environment, f"-XX:MaxRAMPercentage={percent:.3f}")
        if percent < 25
        else {**environment}
    )


class Watch:
    def __init__(self, limits: Limits, writable: Sequence[Path]) -> None:
        self._limits = limits
        self._writable = writable
        self._free = self._free_bytes()
        self._counted = time.monotonic()
        self._full = False

    async def until_passed(self, leader: int) -> str:
        """Gives the reason for which the command must end."""
        watches = [asyncio.create_task(watch) for watch in (self._processes(leader), self._files())]
        try:
            return await next(asyncio.as_completed(watches))
        finally:
            for watch in watches:
                watch.cancel()

    async def check_disk(self) -> None:
        """When the command is over. Its files would stay, so the run stops, which removes them."""
        if await self._is_full():
            raise Fault(
                f"A command's files passed this server's limit of {self._limits.disk_mb:,} MB. "
                "Have it write less, or ask the operator to raise ATTRACTOR_COMMAND_DISK_MB."
            )

    async def _processes(self, leader: int) -> str:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            if reason := await asyncio.to_thread(self._excess, leader):
                return f"The command was killed: it passed this server's limit of {reason}."

    async def _files(self) -> str:
        while not await self._is_full():
            await asyncio.sleep(_LOOK_SECONDS)
        return "The command was killed: it wrote too much."

    def _excess(self, leader: int) -> str:
        limits, tree = self._limits, tree_of(leader)
        if sum(tree.values()) > limits.processes:
            return f"{limits.processes:,} processes and threads (ATTRACTOR_COMMAND_PROCESSES)"
        resident = {pid: _kilobytes(pid, "status", _RESIDENT) for pid in tree}
        # Forked processes share most of their pages. Sharing those out is slow, so it comes second.
        shared_out = (_kilobytes(pid, "smaps_rollup", _SHARED_OUT) or resident[pid] for pid in tree)
        if all(sum(sizes) * 1024 > limits.memory_mb * MB for sizes in (resident.values(), shared_out)):
            return f"{limits.memory_mb:,} MB of memory (ATTRACTOR_COMMAND_MEMORY_MB)"
        return ""

    async def _is_full(self) -> bool:
        """Counting is slow, so it waits until the disk has filled by a part of the limit."""
        most, free = self._limits.disk_mb * MB, self._free_bytes()
        self._free = max(self._free, free)
        due = self._free - free > most / 16 or time.monotonic() > self._counted + _COUNT_SECONDS
        if due and not self._full:
            argv = ["du", "--summarize", "--total", "--block-size=1", "--", *map(str, self._writable)]
            seen = await observe(argv, Path("/"), {"PATH": os.defpath}, None, split=True)
            self._full = int(seen.output.split()[-2]) >= most
            self._free, self._counted = free, time.monotonic()
        return self._full

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self._writable[0]).free


@lru_cache(maxsize=64)
def watch_over(limits: Limits, *writable: Path) -> Watch:
    """One for all the commands of a shell, each of which may write too little to cause a count."""
    return Watch(limits, writable)


def _kilobytes(pid: int, file: str, fields: re.Pattern[str]) -> int:
    """Asks each thread in turn, since a first thread that has ended reports nothing."""
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                if sizes := fields.findall((thread / file).read_text(errors="replace")):
                    return sum(map(int, sizes))
    return 0
