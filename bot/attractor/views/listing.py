"""The pipelines that have a name, and the latest runs."""

import mmap
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from attractor.record import lock
from attractor.record.entries import Begun, Ended
from attractor.record.journal import FILE_NAME
from attractor.record.secrets import Secrets
from attractor.runs.sources import Shelf
from attractor.views import standing
from attractor.views.gallery import Exhibit, exhibit_of
from attractor.views.lines import Line, Span, aligned, one_line


@dataclass(frozen=True)
class ListedRun:
    logs_dir: str
    pipeline: str = ""
    state: str = "unreadable"
    status: str | None = None
    simulated: bool = False
    started: str = ""
    halted: str | None = None


def pipelines_on(shelf: Shelf, secrets: Secrets) -> list[Exhibit]:
    listed = (exhibit_of(shelf, name, secrets) for name in shelf.names())
    return sorted(listed, key=lambda item: (item.origin, "/" in item.name))


def recent_runs(directory: Path, most: int) -> list[ListedRun]:
    """A run's name begins with its time, so only those that are shown need to be opened."""
    names = sorted(os.listdir(directory), reverse=True) if directory.is_dir() else []  # noqa: PTH208
    return list(islice(filter(None, (_glance(directory / name) for name in names)), most))


def listing_for_terminal(
    pipelines: Sequence[Exhibit], runs: Sequence[ListedRun], width: int
) -> Iterator[Line]:
    yield [Span("Pipelines", "bold")]
    room = max(40, width - max((len(item.name) for item in pipelines), default=0) - 16)
    yield from aligned([row for item in pipelines for row in _rows(item, room)])
    yield ["\n", Span("Recent runs", "bold")]
    yield from (
        aligned([_row(run) for run in runs]) if runs else [["  None yet. Start one with `attractor run`."]]
    )


def _rows(item: Exhibit, room: int) -> Iterator[list[Span]]:
    name = Span(f"  {one_line(item.name)}", "cyan")
    yield [name, Span(item.origin, "dim"), Span(one_line(item.description, room))]
    for word, text in (("params", item.takes), ("proves", item.proves)):
        if text:
            yield [Span(""), Span(""), Span(one_line(f"{word}: {text}", room), "dim")]


def _row(run: ListedRun) -> list[Span]:
    look = standing.LOOKS.get(standing.of_run(run.state, run.status or ""), standing.LOOKS["fail"])
    state = "partial" if run.status == "partial_success" else run.halted or run.state
    return [
        Span(
            f"  {datetime.fromisoformat(run.started).astimezone():%b %d %H:%M}" if run.started else "  ",
            "dim",
        ),
        Span(one_line(run.pipeline)),
        Span(f"{state} (simulated)" if run.simulated else state, look.style),
        Span(run.logs_dir, "dim"),
    ]


def _glance(directory: Path) -> ListedRun | None:
    """Reads only the first and the last line of the journal, however long it is."""
    try:
        locked = lock.is_held(directory)
        with (
            (directory / FILE_NAME).open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            begun = Begun.model_validate_json(content.readline())
            end = content.rfind(b"\n", 0)
            last = content[content.rfind(b"\n", 0, end) + 1 : end]
        datetime.fromisoformat(begun.time)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError):
        return ListedRun(str(directory))
    try:
        ended = Ended.model_validate_json(last)
    except ValidationError:
        ended = None
    state = standing.state_of(ended, locked)
    status = ended.status.value if ended and state != "running" else None
    halted = ended.halted if ended and status else None
    return ListedRun(
        str(directory), begun.pipeline, state, status, begun.choices.simulate, begun.time, halted
    )
