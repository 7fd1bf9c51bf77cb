"""Puts a directory that commands have used back as it was, at the cost of what they changed."""

import os
import shutil
import stat
from collections.abc import Container, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

_Stamp = tuple[int, int]
_ENOUGH_TO_SHARE = 500
_REMOVERS = 16


class Restorable:
    """No command may be running in it meanwhile."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._stamps: dict[str, _Stamp] = {}

    def sweep(self) -> None:
        """Removes whatever has been added or touched since `seal`. A command can't set a file's ctime."""
        with TemporaryDirectory(dir=self.root.parent, ignore_cleanup_errors=True) as doomed:
            for number, (path, stamp) in enumerate(self._walk(self._stamps)):
                if stamp != self._stamps.get(path):
                    if stat.S_ISDIR(os.lstat(path).st_mode):
                        Path(path).chmod(0o700)
                    Path(path).rename(f"{doomed}/{number}")

    def fill(self, sources: Mapping[Path, Path], withheld: Container[str]) -> None:
        """Copies what is missing from each source to its place, which is relative to the root."""
        for place, source in sources.items():
            target = self.root / place
            # A link in the tree must not lead the copy out of it.
            if os.path.realpath(target.parent) == str(target.parent):
                with suppress(FileExistsError, NotADirectoryError):  # the tree has a file there
                    target.parent.mkdir(parents=True, exist_ok=True)
                    _copy_missing(str(source), str(target), withheld)

    def seal(self) -> None:
        self._stamps = dict(self._walk(None))

    def _walk(self, known: Mapping[str, _Stamp] | None) -> Iterator[tuple[str, _Stamp]]:
        """With `known`, it enters only directories that are as they were."""
        pending = [str(self.root)]
        while pending:
            for entry in list(os.scandir(pending.pop())):
                status = entry.stat(follow_symlinks=False)
                is_directory = stat.S_ISDIR(status.st_mode)
                stamp = status.st_ino, status.st_mode if is_directory else status.st_ctime_ns
                if is_directory and (known is None or known.get(entry.path) == stamp):
                    pending.append(entry.path)
                yield entry.path, stamp


def thin_out(root: Path) -> None:
    """Removes most of a large tree, many files at a time. Some disks take milliseconds over each."""
    level = [str(root)]
    with suppress(OSError):
        while 0 < len(level) < _ENOUGH_TO_SHARE:
            level = [
                one.path for path in level for one in os.scandir(path) if one.is_dir(follow_symlinks=False)
            ]
    with ThreadPoolExecutor(_REMOVERS) as pool:
        pool.map(partial(shutil.rmtree, ignore_errors=True), level)


def _copy_missing(source: str, target: str, withheld: Container[str]) -> None:
    if source in withheld:
        return
    mode = os.lstat(source).st_mode
    if stat.S_ISDIR(mode):
        if not os.path.lexists(target):
            Path(target).mkdir()
        elif not stat.S_ISDIR(os.lstat(target).st_mode):
            return
        present = {entry.name for entry in os.scandir(target)}
        for entry in list(os.scandir(source)):
            # A submodule's `.git` leads to its settings, which may hold credentials.
            if entry.name != ".git" and (entry.name not in present or entry.is_dir(follow_symlinks=False)):
                _copy_missing(entry.path, f"{target}/{entry.name}", withheld)
    elif (stat.S_ISREG(mode) or stat.S_ISLNK(mode)) and not os.path.lexists(target):
        shutil.copy2(source, target, follow_symlinks=False)
