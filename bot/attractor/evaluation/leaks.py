"""Looks for the answer in what a sandboxed command can read besides its checkout."""

import asyncio
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import gettempdir
from typing import NamedTuple

from attractor.evaluation.past import Source
from attractor.record.faults import Fault
from attractor.workspace import toolchains
from attractor.workspace.in_place import sandbox_around
from attractor.workspace.repository import MAX_FILE_BYTES
from attractor.workspace.store import Store

_SHORTEST_TELLING = 12
_LEAST_SHARED = 3
# Bundlers and test runners keep the project's compiled files here, under names of their own.
_CACHE = re.compile(r"/node_modules/\.(cache|vite\w*)(/|$)")
_CACHED = ""


class Mark(NamedTuple):
    """Tells a copy of one file with the fix from a copy without it."""

    path: PurePosixPath
    common: set[str]
    added: set[str]
    removed: set[str]

    def is_in(self, file: Path, text: str) -> bool:
        lines, fixed = telling_lines(text), self.common | self.added
        shared = len(lines & fixed)
        if shared < len(fixed) / 2 or (shared < _LEAST_SHARED and file.parent.name != self.path.parent.name):
            return False
        return bool(lines & self.added) if self.added else bool(self.removed - lines)

    def is_built_into(self, text: str) -> bool:
        return any(line in text for line in self.added) and any(line in text for line in self.common)


def telling_lines(text: str) -> set[str]:
    return {line for line in map(str.strip, text.split("\n")) if len(line) >= _SHORTEST_TELLING}


async def marks(source: Source, store: Store, before: str, after: str) -> list[Mark]:
    found = []
    for path in await store.layer(before, after):
        if source.is_code(path):
            old, new = [telling_lines(await store.read(tree, path) or "") for tree in (before, after)]
            found.append(Mark(PurePosixPath(path), old & new, new - old, old - new))
    return found


class Surroundings:
    """The toolchains and dependencies. They are listed once, for all the cases."""

    def __init__(self, places: Sequence[Path], hidden: Sequence[Path]) -> None:
        self._places = places
        self._hidden = set(map(str, hidden))
        self._listing: asyncio.Task[dict[str, list[str]]] | None = None

    @classmethod
    async def of(cls, source: Source, answers: Iterable[Path]) -> "Surroundings":
        """Refuses if a directory that holds answers lies in them."""
        real = source.repository
        sandbox = await sandbox_around(real.root, source.environment, [real.root, real.git_directory])
        system = [path for path in map(Path, toolchains.SYSTEM) if not path.is_symlink()]
        places = [*system, *sandbox.readable, *(real.root / path for path in await source.dependencies())]
        hidden = [Path(name) for name in toolchains.HIDDEN_IN_SYSTEM] + [real.root]
        for path in map(Path.resolve, (*answers, real.git_directory, Path(gettempdir()))):
            within = [place for place in (*places, *hidden) if path.is_relative_to(place.resolve())]
            if within and (nearest := max(within, key=lambda place: len(place.parts))) not in hidden:
                raise Fault(f"{path} holds answers, and an agent can read all of {nearest}. Move it out.")
        return cls(places, hidden)

    async def to_hide(self, wanted: Sequence[Mark], installed: Iterable[Path] = ()) -> list[Path]:
        """The system's copies that hold the fix. Refuses for any other. A `setup` has `installed` more."""
        self._listing = self._listing or asyncio.create_task(asyncio.to_thread(self._list, self._places))
        listings = [await asyncio.shield(self._listing), await asyncio.to_thread(self._list, installed)]
        copies = await asyncio.to_thread(lambda: list(_copies(wanted, listings)))
        for file, mark in copies:
            # The sandbox can't show a toolchain in part, and a lone module lies among others' files.
            if file.parent.name != mark.path.parent.name or not any(
                map(file.is_relative_to, toolchains.SYSTEM)
            ):
                raise Fault(
                    f"An installed copy of the project holds the fix. Remove it, or take it off PATH: {file}"
                )
        return sorted({file.parent for file, _ in copies})

    def _list(self, places: Iterable[Path]) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for place in places:
            for parent, directories, names in os.walk(place):
                directories[:] = [name for name in directories if f"{parent}/{name}" not in self._hidden]
                is_cache = bool(_CACHE.search(parent))
                for name in names:
                    by_name[_CACHED if is_cache else name].append(f"{parent}/{name}")
        return by_name


def _copies(wanted: Sequence[Mark], listings: Sequence[dict[str, list[str]]]) -> Iterator[tuple[Path, Mark]]:
    def texts(name: str) -> Iterator[tuple[Path, str]]:
        for file in (Path(path) for one in listings for path in one.get(name, ())):
            with suppress(OSError):
                # A link leads to a file that is listed itself, or that the sandbox doesn't show.
                if not file.is_symlink() and file.is_file() and file.stat().st_size < MAX_FILE_BYTES:
                    yield file, file.read_text(errors="replace")

    for mark in wanted:
        yield from ((file, mark) for file, text in texts(mark.path.name) if mark.is_in(file, text))
    for file, text in texts(_CACHED):
        yield from ((file, mark) for mark in wanted if mark.is_built_into(text))
