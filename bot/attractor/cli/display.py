"""Shows a run's progress on standard error."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from attractor.cli.output import is_terminal, show
from attractor.record.events import Event
from attractor.record.secrets import Secrets
from attractor.views.lines import Line
from attractor.views.progress import Progress

if TYPE_CHECKING:
    from attractor.cli.live import LiveBoard


class Display:
    """A line for each stage. With `live`, the stages that are at work stand below those lines."""

    def __init__(self, live: bool = False) -> None:
        # Events come before the journal has scrubbed them, and any variable may have been passed in.
        self.secrets = Secrets.of(os.environ, os.environ)
        self._progress = Progress(self.secrets, columns=live)
        self._held: list[Line] | None = None
        self._board: LiveBoard | None = None
        if live:
            from attractor.cli import live as drawing

            self._board = drawing.LiveBoard(self._progress)

    def show(self, event: Event) -> None:
        if line := self._progress.line(event):
            self.print(line)

    def print(self, line: Line) -> None:
        if self._held is not None:
            self._held.append(line)
        elif self._board:
            self._board.print(line)
        else:
            show([line], err=True)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leaves the terminal to a question. What other branches do meanwhile is shown afterwards."""
        self.close()
        held = self._held = []
        try:
            yield
        finally:
            self._held = None
            show(held, err=True)
            self.open()

    def open(self) -> None:
        if self._board:
            self._board.start()

    def close(self) -> None:
        if self._board:
            self._board.stop()


def fitting_display() -> Display:
    return Display(live=is_terminal(sys.stderr))
