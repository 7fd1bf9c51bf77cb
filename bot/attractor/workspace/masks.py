"""Covers a server's own files where they lie among the toolchains that commands may read."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path


def outside(readable: Sequence[Path], hidden: Sequence[str]) -> list[Path]:
    return [path for path in readable if not any(map(path.resolve().is_relative_to, hidden))]


def masks(visible: Iterable[Path], hidden: Sequence[str], tmpfs: Sequence[str]) -> Iterator[str | Path]:
    """Bubblewrap's options. A directory that holds something hidden is shown as a listing without it.

    Covering the file alone would show its successor after a rename, and SQLite's -wal and -shm files.
    """
    names: dict[Path, list[str]] = {}
    for shown in visible if hidden else ():
        real = shown.resolve()
        for path in map(Path, hidden):
            if real in path.parents:
                names.setdefault(shown / path.parent.relative_to(real), []).append(path.name)
    for directory in sorted(names):
        if os.access(directory, os.X_OK) and outside([directory], hidden):
            yield from (*tmpfs, str(directory))
            yield from _entries(directory, names[directory])


def _entries(directory: Path, hidden: Sequence[str]) -> Iterator[str | Path]:
    """Also without the likes of key.pem.old and attractor.sqlite-wal."""
    akin = tuple(name + mark for name in hidden for mark in ".-~")
    for path in directory.iterdir() if os.access(directory, os.R_OK) else ():
        if path.name not in hidden and (path.is_dir() or not path.name.startswith(akin)):
            link = path.is_symlink()
            yield from ("--symlink", path.readlink(), path) if link else ("--ro-bind-try", path, path)
