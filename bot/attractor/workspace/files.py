"""Reads and writes files for the agent, only ever inside the checkout and the directories lent with it."""

import os
import stat
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from attractor.workspace.repository import MAX_FILE_BYTES

_CLOCK_TICK_SECONDS = 0.015


class FileRefused(Exception):
    """Its message is for whoever named the file."""


class TooLarge(FileRefused):
    pass


class Change(NamedTuple):
    name: str
    content: bytes | None
    """None removes the file. If the name is a link, it removes the link."""
    like: str | None = None
    """The file whose mode and owner it takes, if not the one that it replaces."""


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
    others: tuple["Files", ...] = ()
    """Further directories in reach, each within its own bounds. `in_place(..., others=)` fills this in."""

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
        _, start = replace(self, others=()).locate(name)
        if not os.path.isdir(self.root / start):  # noqa: PTH112 (Path.is_dir raises for a long name)
            raise FileRefused(f"{name} is not a directory in {self.directory}. Create it first.")
        return replace(self, start=start)

    def read(self, name: str, most: int = MAX_FILE_BYTES) -> bytes:
        with self.open(name) as file:
            content = file.read(most + 1)
        if len(content) > most:
            raise TooLarge(f"{name} is over {most // 1_000_000} MB. Search it, or use a command.")
        return content

    def write(self, name: str, content: bytes) -> None:
        self.change([Change(name, content)])

    def change(self, changes: Sequence[Change]) -> None:
        """All or none. Every new content is on disk, beside its file, before any file is touched."""
        with ExitStack() as cleanup, ExitStack() as undo:
            staged = []
            for change in changes:
                with _refusing(change.name):
                    staged.append(self._stage(change, cleanup, undo))
            for change, (target, fresh) in zip(changes, staged, strict=True):
                with _refusing(change.name):
                    # One rename replaces the last file, and nothing can fail after it.
                    if (change is not changes[-1] or not fresh) and target.status():
                        aside = target.sibling()
                        target.rename(aside)
                        undo.callback(aside.rename, target)
                        cleanup.push(aside.remove_unless_failed)
                    elif change is not changes[-1]:
                        undo.callback(target.remove)
                    if fresh:
                        fresh.rename(target)
            undo.pop_all()

    def _stage(self, change: Change, cleanup: ExitStack, undo: ExitStack) -> tuple["_Entry", "_Entry | None"]:
        place, path = self.locate(change.name, writing=True, follow=change.content is not None)
        for directory in reversed(path.parents[:-1] if change.content is not None else ()):
            with directory_at(place.root, directory.parent) as parent, suppress(FileExistsError):
                os.mkdir(directory.name, dir_fd=parent)
                undo.callback(_remove_directory, place.root, directory)
        target = _Entry(place.root, path)
        status = target.status()
        if change.content is None:
            return target, None
        if status:
            with self.open(change.name, os.O_WRONLY):  # a rename would ignore that the file is read-only
                pass
        if change.like:
            with self.open(change.like) as model:
                status = os.fstat(model.fileno())
        fresh = target.sibling()
        undo.callback(fresh.remove)
        fresh.create(change.content, status)
        return target, fresh

    def stamp(self, name: str) -> object | None:
        """Differs once the file has been written again. None if it is absent or refused."""
        try:
            with self.open(name) as file:
                status = os.fstat(file.fileno())
        except FileRefused:
            return None
        if self.on_stamp:
            self.on_stamp(self.locate(name)[1])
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
        place, path = self.locate(name, writing)
        with ExitStack() as opened:
            with _refusing(name):
                parent = opened.enter_context(directory_at(place.root, path.parent, create=writing))
                flags |= os.O_NOFOLLOW | os.O_NONBLOCK
                descriptor = os.open(path.name or ".", flags, 0o666, dir_fd=parent)
                opened.callback(os.close, descriptor)
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise FileRefused(f"{name} is not a file. Use glob to list a directory.")
            with os.fdopen(descriptor, "wb" if writing else "rb", closefd=False) as file:
                yield file

    def holder(self, name: str) -> "Files":
        """The innermost directory that holds a name as it is spelled, or else the checkout."""
        path = Path(os.path.normpath(self.directory / name))
        holders = (place for place in (self, *self.others) if path.is_relative_to(place.shown_as))
        return max(holders, key=lambda place: len(place.shown_as.parts), default=self)

    def locate(self, name: str, writing: bool = False, follow: bool = True) -> tuple["Files", Path]:
        """The directory that a name leads to, and the path from its root. `follow` is about a last link."""
        holder = self.holder(name)
        spelled = holder.root / holder.relative(name if holder is self else str(self.directory / name))
        real = (
            Path(os.path.realpath(spelled))
            if follow
            else Path(os.path.realpath(spelled.parent), spelled.name)
        )
        places = [place for place in (self, *self.others) if real.is_relative_to(place.root)]
        if not places:
            raise FileRefused(f"{name} leads outside the checkout.")
        place = max(places, key=lambda place: len(place.root.parts))
        if objection := place.objection(real.relative_to(place.root), writing):
            raise FileRefused(f"{name} {objection}")
        return place, real.relative_to(place.root)


@dataclass(frozen=True)
class _Entry:
    """A name in a directory. Each act opens the directory anew, so a large change holds no descriptors."""

    root: Path
    path: Path

    def sibling(self) -> "_Entry":
        return _Entry(self.root, self.path.parent / f".attractor-{uuid.uuid4().hex}")

    def status(self) -> os.stat_result | None:
        with directory_at(self.root, self.path.parent) as parent, suppress(FileNotFoundError):
            status = os.lstat(self.path.name or ".", dir_fd=parent)
            if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
                raise FileRefused(f"{self.path} is not a file.")
            return status
        return None

    def create(self, content: bytes, like: os.stat_result | None) -> None:
        with directory_at(self.root, self.path.parent) as parent:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            descriptor = os.open(self.path.name, flags, 0o600 if like else 0o666, dir_fd=parent)
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            if like:
                with suppress(OSError):  # only root may give a file away
                    os.fchown(descriptor, like.st_uid, like.st_gid)
                os.fchmod(descriptor, stat.S_IMODE(like.st_mode))

    def rename(self, sibling: "_Entry") -> None:
        with directory_at(self.root, self.path.parent) as parent:
            os.rename(self.path.name, sibling.path.name, src_dir_fd=parent, dst_dir_fd=parent)

    def remove(self) -> None:
        with suppress(OSError), directory_at(self.root, self.path.parent) as parent:
            os.unlink(self.path.name, dir_fd=parent)

    def remove_unless_failed(self, failure: object, *_: object) -> None:
        if failure is None:
            self.remove()


def _remove_directory(root: Path, path: Path) -> None:
    with suppress(OSError), directory_at(root, path.parent) as parent:
        os.rmdir(path.name, dir_fd=parent)


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileRefused(f"{name}: {error.strerror}.") from None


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
