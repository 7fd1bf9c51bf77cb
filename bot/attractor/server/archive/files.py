"""Which of a run directory's files are kept, and what is new in them since the last look."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from attractor.checks.proofs.work import PACKS
from attractor.record.journal import FILE_NAME
from attractor.runs.pipelines import PIN

MOST_STATE_BYTES = 128 << 20
"""For all that a run needs to go on: its journal, graphs, drafts and artifacts."""
MOST_LOG_BYTES = 64 << 20
"""For all the prompts, transcripts and outputs of one job's part of a run."""
LONGEST_LOG = 8 << 20
MOST_FILES = 20_000

_FOLDERS = ("steps", "artifacts", PACKS)
_LONGEST_PATH = 2_000
"""PostgreSQL can index little more."""


class Chunk(NamedTuple):
    """It replaces whatever its file had from `start` on."""

    path: str
    start: int
    content: bytes
    cut: bool
    """The file goes on, past a limit."""


class _Seen(NamedTuple):
    stamp: tuple[int, int]
    kept: int
    cut: bool


def is_log(path: str) -> bool:
    return path.startswith("steps/") and not path.endswith(f"/{PIN}")


class Changes:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._seen: dict[str, _Seen] = {}
        self._room = {True: MOST_LOG_BYTES, False: MOST_STATE_BYTES}

    def take(self) -> list[Chunk]:
        found = []
        for path, entry in sorted(_files(self._directory, ""), key=lambda one: one[0] != FILE_NAME):
            if path in self._seen or len(self._seen) < MOST_FILES or not is_log(path):
                with suppress(FileNotFoundError):
                    found += self._new_in(path, entry)
        return found

    def _new_in(self, path: str, entry: os.DirEntry[str]) -> list[Chunk]:
        status, log, grows = entry.stat(), is_log(path), path.endswith(".jsonl")
        stamp, seen = (status.st_size, status.st_mtime_ns), self._seen.get(path, _Seen((-1, 0), 0, False))
        if stamp == seen.stamp or (grows and seen.cut):
            return []
        start = seen.kept if grows and status.st_size >= seen.kept else 0
        room = self._room[log] + seen.kept - start
        most = min(room, LONGEST_LOG - start) if log else room
        with Path(entry).open("rb") as file:
            file.seek(start)
            content = file.read(min(most, status.st_size - start))
        cut = status.st_size - start > most
        if grows:
            content = content[: content.rfind(b"\n") + 1]
        self._seen[path], self._room[log] = _Seen(stamp, start + len(content), cut), room - len(content)
        return [Chunk(path, start, content, cut)] if content or cut or not start else []


def _files(directory: Path, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Links and drafts of files are passed over."""
    with suppress(FileNotFoundError):
        for entry in list(os.scandir(directory)):
            if len(os.fsencode(prefix + entry.name)) > _LONGEST_PATH:
                continue
            if entry.is_dir(follow_symlinks=False) and (prefix or entry.name in _FOLDERS):
                yield from _files(Path(entry), f"{prefix}{entry.name}/")
            elif entry.is_file(follow_symlinks=False) and not entry.name.endswith(".part"):
                yield prefix + entry.name, entry
