"""Reads and writes files for the agent, only ever inside the checkout."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from attractor.workspace.repository import MAX_FILE_BYTES


class FileRefused(Exception):
    """Its message is for whoever named the file."""


@dataclass(frozen=True)
class Files:
    root: Path
    shown_as: Path
    """Where commands see the root."""

    def relative(self, name: str) -> str:
        """A path as git spells it. Links are not followed."""
        path = Path(os.path.normpath(self.shown_as / name))
        if not path.is_relative_to(self.shown_as) or "\0" in name:
            raise FileRefused(f"{name} is outside the checkout. Give a path relative to its root.")
        return path.relative_to(self.shown_as).as_posix()

    def read(self, name: str) -> bytes:
        with self._open(name, os.O_RDONLY) as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise FileRefused(f"{name} is over {MAX_FILE_BYTES // 1_000_000} MB. Search it instead.")
        return content

    def write(self, name: str, content: bytes) -> None:
        with self._open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) as file:
            file.write(content)

    @contextmanager
    def _open(self, name: str, flags: int) -> Iterator[BinaryIO]:
        real = Path(os.path.realpath(self.root / self.relative(name)))
        if not real.is_relative_to(self.root):
            raise FileRefused(f"{name} leads outside the checkout.")
        *directories, last = real.relative_to(self.root).parts or (".",)
        if ".git" in (*directories, last):
            raise FileRefused(f"{name} belongs to git. Use git commands instead.")
        # No link is followed from here on, since a command running meanwhile could have planted one.
        with ExitStack() as opened:
            try:
                parent = os.open(self.root, os.O_DIRECTORY)
                opened.callback(os.close, parent)
                for directory in directories:
                    if flags & os.O_CREAT:
                        with suppress(FileExistsError):
                            os.mkdir(directory, dir_fd=parent)
                    parent = os.open(directory, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
                    opened.callback(os.close, parent)
                descriptor = os.open(last, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=parent)
                opened.callback(os.close, descriptor)
            except OSError as error:
                raise FileRefused(f"{name}: {error.strerror}.") from None
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise FileRefused(f"{name} is not a file. Use glob to list a directory.")
            with os.fdopen(descriptor, "wb" if flags & os.O_CREAT else "rb", closefd=False) as file:
                yield file
