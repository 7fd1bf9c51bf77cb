"""Redraws the stages that are at work, at the foot of a terminal."""

import asyncio
from contextlib import suppress

from rich.console import Console
from rich.live import Live
from rich.text import Text

from attractor.cli.output import harmless, show
from attractor.views.lines import Line, spans
from attractor.views.progress import Progress

_SECONDS_A_FRAME = 0.1


class LiveBoard:
    """Lines are printed with the next frame, so that quick steps don't each cost a redraw."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._console = Console(stderr=True)
        self._pending: list[Line] = []
        self._live: Live | None = None
        self._timer: asyncio.TimerHandle | None = None

    def print(self, line: Line) -> None:
        if self._timer:
            self._pending.append(line)
        else:
            show([line], err=True)

    def start(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(_SECONDS_A_FRAME, self._draw)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._live:
            with suppress(OSError):  # the terminal has been closed
                self._live.stop()
        self._timer = self._live = None
        show(self._pending, err=True)
        self._pending.clear()

    def _draw(self) -> None:
        self.start()
        board = _text(self._progress.board(most=max(1, self._console.height - 3)))
        board.no_wrap, board.overflow = True, "ellipsis"
        with suppress(OSError):
            if self._live is None:
                self._live = Live(
                    console=self._console,
                    auto_refresh=False,
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._live.start()
                self._console.show_cursor()  # or Ctrl-Z and SIGKILL would leave the shell without one
            self._live.update(board, refresh=True)
            if self._pending:
                self._console.print(_text(self._pending), crop=False, overflow="fold")
                self._pending.clear()


def _text(lines: list[Line]) -> Text:
    return Text("\n").join(
        Text.assemble(*((harmless(text), style) for text, style in spans(line))) for line in lines
    )
