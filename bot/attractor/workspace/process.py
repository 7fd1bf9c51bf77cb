"""The one way to run a command and see what it did."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

MAX_OUTPUT_BYTES = 30_000
_BUFFER_BYTES = 4_000_000


@dataclass(frozen=True)
class Observation:
    exit_code: int | None
    """None if it was killed for taking too long."""
    output: str
    """Standard output and standard error, with the middle left out if they were long."""


@asynccontextmanager
async def spawn(
    argv: Sequence[str], cwd: Path, environment: Mapping[str, str], stderr: int = STDOUT
) -> AsyncIterator[asyncio.subprocess.Process]:
    """A process that, with all that it started, is gone when the block ends."""
    process = await asyncio.create_subprocess_exec(
        *argv,
        cwd=cwd,
        env=environment,
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=stderr,
        start_new_session=True,
        limit=_BUFFER_BYTES,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        # wait() also waits for the pipes, which stay open while they hold unread output.
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await process.communicate()


async def observe(
    argv: Sequence[str],
    cwd: Path,
    environment: Mapping[str, str],
    seconds: float,
    limit: int = MAX_OUTPUT_BYTES,
) -> Observation:
    head, tail, total = b"", b"", 0
    exit_code = None
    async with spawn(argv, cwd, environment) as process:
        assert process.stdout
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while chunk := await process.stdout.read(65536):
                    room = limit // 2 - len(head)
                    head += chunk[:room]
                    tail = (tail + chunk[room:])[-(limit // 2) :]
                    total += len(chunk)
                exit_code = await process.wait()
    lost = total - len(head) - len(tail)
    gap = f"\n[{lost:,} bytes left out]\n".encode() if lost else b""
    return Observation(exit_code, (head + gap + tail).decode(errors="replace"))
