"""Reads and writes files for the agent, only ever inside the checkout."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from attractor.workspace.repository import MAX_FILE_BYTES

_CLOCK_TICK_SECONDS = 0.015


class FileRefused(Exception):
    """Its message is for whoever named the file."""


@dataclass(frozen=True)
class Files:
    root: Path
    shown_as: Path
    """Where commands see the root."""
    start: Path = Path()
    """Where relative names start. Like the paths below, it is relative to the root."""
    hidden: tuple[Path, ...] = ()
    read_only: tuple[Path, ...] = ()
    on_stamp: Callable[[Path], None] | None = None
    """Is told of each file that is stamped, which is how the file that a node must write is watched."""

    @property
    def directory(self) -> Path:
        """The working directory, as commands see it."""
        return self.shown_as / self.start

    def relative(self, name: str) -> str:
        """A path as git spells it, from the root. Links are not followed."""
        path = Path(os.path.normpath(self.directory / name))
        if not path.is_relative_to(self.shown_as) or "\0" in name:
            raise FileRefused(f"{name} is outside the checkout. Give a relative path inside it.")
        return path.relative_to(self.shown_as).as_posix()

    def within(self, name: str) -> "Files":
        start = self._resolve(name, writing=False)
        if not os.path.isdir(self.root / start):  # noqa: PTH112 (Path.is_dir raises for a long name)
            raise FileRefused(f"{name} is not a directory in {self.directory}. Create it first.")
        return replace(self, start=start)

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise FileRefused(f"{name} is over {MAX_FILE_BYTES // 1_000_000} MB. Search it instead.")
        return content

    def write(self, name: str, content: bytes) -> None:
        with self.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) as file:
            file.write(content)

    def stamp(self, name: str) -> object | None:
        """Differs once the file has been written again. None if it is absent or refused."""
        try:
            with self.open(name) as file:
                status = os.fstat(file.fileno())
        except FileRefused:
            return None
        if self.on_stamp:
            self.on_stamp(self._resolve(name, writing=False))
        # File times move in ticks, and a second write within this one would leave them as they are.
        if abs(time.time() - status.st_ctime) < _CLOCK_TICK_SECONDS:
            time.sleep(_CLOCK_TICK_SECONDS)
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def objection(self, path: Path, writing: bool) -> str | None:
        """Why a path from the root is out of bounds, if it is."""
        if ".git" in path.parts:
            return "belongs to git. Use git commands instead."
        if any(path.is_relative_to(other) for other in self.hidden):
            return "belongs to the run, and is out of reach."
        if writing and any(path.is_relative_to(other) for other in self.read_only):
            return "is installed software, and is read-only."
        return None

    @contextmanager
    def open(self, name: str, flags: int = os.O_RDONLY) -> Iterator[BinaryIO]:
        writing = bool(flags & os.O_CREAT)
        path = self._resolve(name, writing)
        with ExitStack() as opened:
            try:
                parent = opened.enter_context(directory_at(self.root, path.parent, create=writing))
                flags |= os.O_NOFOLLOW | os.O_NONBLOCK
                descriptor = os.open(path.name or ".", flags, 0o666, dir_fd=parent)
                opened.callback(os.close, descriptor)
            except OSError as error:
                raise FileRefused(f"{name}: {error.strerror}.") from None
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise FileRefused(f"{name} is not a file. Use glob to list a directory.")
            with os.fdopen(descriptor, "wb" if writing else "rb", closefd=False) as file:
                yield file

    def _resolve(self, name: str, writing: bool) -> Path:
        real = Path(os.path.realpath(self.root / self.relative(name)))
        if not real.is_relative_to(self.root):
            raise FileRefused(f"{name} leads outside the checkout.")
        if objection := self.objection(real.relative_to(self.root), writing):
            raise FileRefused(f"{name} {objection}")
        return real.relative_to(self.root)


@contextmanager
def directory_at(root: Path, path: Path, create: bool = False) -> Iterator[int]:
    """A descriptor. No link is followed below the root, since a running command could have planted one."""
    with ExitStack() as opened:
        descriptor = os.open(root, os.O_DIRECTORY)
        opened.callback(os.close, descriptor)
        for name in path.parts:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=descriptor)
            descriptor = os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=descriptor)
            opened.callback(os.close, descriptor)
        yield descriptor
