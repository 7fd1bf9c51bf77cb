"""The one way to run a command and see what it did."""

import asyncio
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from attractor.record.faults import DiskFull
from attractor.workspace.descendants import Descendants, signal_group

MAX_OUTPUT_BYTES = 30_000
_BUFFER_BYTES = 4_000_000
_DRAIN_SECONDS = 0.5
_KILLED = 128 + signal.SIGKILL

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Observation:
    exit_code: int | None
    """None if it was killed for taking too long."""
    output: str
    """Standard output, and standard error unless they were split. The middle of a long one is left out."""
    errors: str = ""
    """Standard error, if they were split."""


@contextmanager
def descriptor_of(content: bytes | IO[bytes]) -> Iterator[int]:
    """For a child to read. Unlike a pipe, a file can't block us when the child reads nothing."""
    if not isinstance(content, bytes):
        yield content.fileno()
        return
    with ExitStack() as stack:
        try:
            file = stack.enter_context(TemporaryFile())
        except FileNotFoundError as error:  # how Python says that it could write in no temporary directory
            raise DiskFull(str(error.strerror)) from None
        file.write(content)
        file.seek(0)
        yield file.fileno()


async def to_the_end(work: Awaitable[T]) -> T:
    """A cancellation takes effect when the work is done."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    finally:
        if not task.done():
            await to_the_end(task)


async def both(first: Awaitable[T], second: Awaitable[U]) -> tuple[T, U]:
    """Unlike `gather`, it leaves neither at work. One left to start a process would hang the exit."""
    one, other = await asyncio.gather(first, second, return_exceptions=True)
    if isinstance(one, BaseException):
        raise one
    if isinstance(other, BaseException):
        raise other
    return one, other


async def _started(starting: Awaitable[T], end: Callable[[T], None]) -> T:
    """Cancelled halfway, asyncio kills one process and then waits for its children to close the pipes."""
    task = asyncio.ensure_future(starting)
    try:
        return await to_the_end(task)
    except asyncio.CancelledError:
        end(task.result())
        raise


@asynccontextmanager
async def spawn(
    argv: Sequence[str], cwd: Path, environment: Mapping[str, str], stdin: bytes | IO[bytes] = b""
) -> AsyncIterator[asyncio.subprocess.Process]:
    """A process that, with all that it started, is gone when the block ends."""
    with descriptor_of(stdin) as source:
        starting = asyncio.create_subprocess_exec(
            *argv,
            cwd=cwd,
            env=environment,
            stdin=source,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,
            limit=_BUFFER_BYTES,
        )
        process = await _started(starting, lambda process: _kill_group(process.pid))
    try:
        yield process
    finally:
        _kill_group(process.pid)
        # wait() also waits for the pipes, which stay open while they hold unread output.
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await process.communicate()


async def observe(
    argv: Sequence[str],
    cwd: Path,
    environment: Mapping[str, str],
    seconds: float | None,
    limit: int = MAX_OUTPUT_BYTES,
    *,
    stdin: bytes = b"",
    split: bool = False,
    descriptors: Sequence[int] = (),
    on_end: Callable[[Observation], None] | None = None,
    on_output: Callable[[bytes], None] | None = None,
    confined: bool = False,
    guard: Callable[[int], Awaitable[str]] | None = None,
) -> Observation:
    """It ends when the command does, even if something that it started still holds the pipes.

    `on_end` gets what was captured, even when a cancellation means that nothing is returned.
    `on_output` gets all of standard output, as it arrives.
    `confined` says that `argv` starts a sandbox.
    `guard` is given the process's id. If it returns, the command is killed, and its last words are those.
    """
    descendants = Descendants(confined)
    with descriptor_of(stdin) as source:
        starting = asyncio.get_running_loop().subprocess_exec(
            lambda: _Watch(limit, on_output),
            *argv,
            cwd=cwd,
            env={**environment, **descendants.variables},
            stdin=source if stdin else DEVNULL,
            stderr=PIPE if split else STDOUT,
            start_new_session=True,
            pass_fds=descriptors,
        )
        transport, watch = await _started(starting, lambda started: _abandon(started[0]))
    exit_code, last_words = None, ""
    guarding = asyncio.ensure_future(guard(transport.get_pid())) if guard else asyncio.Future()
    try:
        endings: list[asyncio.Future[Any]] = [watch.exited, guarding]
        await asyncio.wait(endings, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        exit_code = transport.get_returncode()
        if guarding.done() and exit_code is None:
            exit_code, last_words = _KILLED, f"\n{guarding.result()}\n"
        elif exit_code is None:
            await descendants.ask_to_end(transport.get_pid())
    finally:
        guarding.cancel()
        if exit_code is None:
            descendants.kill(transport.get_pid())
        _kill_group(transport.get_pid())
        try:
            await asyncio.wait([watch.drained], timeout=_DRAIN_SECONDS)
        finally:
            transport.close()
            watch.streams[2 if split else 1].add(last_words.encode())
            seen = Observation(exit_code, watch.streams[1].text(), watch.streams[2].text())
            if on_end:
                on_end(seen)
    return seen


def _abandon(transport: asyncio.SubprocessTransport) -> None:
    _kill_group(transport.get_pid())
    transport.close()


def _kill_group(leader: int) -> None:
    signal_group(leader, signal.SIGKILL)


@dataclass
class _Ends:
    """The head and the tail of a stream."""

    each: int
    head: bytearray = field(default_factory=bytearray)
    tail: bytearray = field(default_factory=bytearray)
    total: int = 0

    def add(self, chunk: bytes) -> None:
        room = self.each - len(self.head)
        self.head += chunk[:room]
        self.tail += chunk[room:]
        del self.tail[: -self.each]
        self.total += len(chunk)

    def text(self) -> str:
        lost = self.total - len(self.head) - len(self.tail)
        gap = f"\n[{lost:,} bytes left out]\n".encode() if lost else b""
        return (self.head + gap + self.tail).decode(errors="replace")


class _Watch(asyncio.SubprocessProtocol):
    def __init__(self, limit: int, on_output: Callable[[bytes], None] | None) -> None:
        self._on_output = on_output
        self.streams = {descriptor: _Ends(max(limit // 2, 1)) for descriptor in (1, 2)}
        self.exited: asyncio.Future[None] = asyncio.Future()
        self.drained: asyncio.Future[None] = asyncio.Future()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.streams[fd].add(data)
        if self._on_output and fd == 1:
            self._on_output(data)

    def process_exited(self) -> None:
        self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set_result(None)
