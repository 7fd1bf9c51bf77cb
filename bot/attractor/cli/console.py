"""Asks a gate's question on standard error, and reads the answer from standard input."""

import asyncio
import os
import sys
import termios
from contextlib import suppress

from attractor.cli.display import Display
from attractor.cli.output import say, show, write
from attractor.record.questions import Question
from attractor.views.lines import one_line
from attractor.views.questions import to_answer_now

_INPUT = 0
_LONGEST_ANSWER = 1_000_000


class ConsoleInterviewer:
    """It waits in the event loop and not in a thread, so a timeout or a signal ends the wait."""

    def __init__(self, display: Display) -> None:
        self._display = display
        self._unread = b""
        self._asked = ""

    async def __call__(self, question: Question) -> str | None:
        shown = self._display.secrets.scrub(question)
        with self._display.paused():
            if question.id != self._asked:
                show(to_answer_now(shown), err=True)
            self._asked = question.id
            write("> ", err=True)
            try:
                answer = await self._line()
            except asyncio.CancelledError:
                self._discard_typing()
                write("\n", err=True)
                raise
            if answer is None or not (os.isatty(_INPUT) and sys.stderr.isatty()):
                say(one_line(self._display.secrets.redact(answer or "")), err=True)
            if answer is not None and question.choose(answer) is None:
                say(f"That wasn't understood. Give one of: {shown.options}.", err=True)
        return answer

    async def _line(self) -> str | None:
        """None at the end of input."""
        while b"\n" not in self._unread and len(self._unread) < _LONGEST_ANSWER:
            if not (more := await _read()):
                break
            self._unread += more
        line, ending, self._unread = self._unread.partition(b"\n")
        return line.decode(errors="replace").strip() if line or ending else None

    def _discard_typing(self) -> None:
        """Half an answer must reach neither the next question nor the shell."""
        if os.isatty(_INPUT):
            self._unread = b""
            with suppress(termios.error):
                termios.tcflush(_INPUT, termios.TCIFLUSH)


async def _read() -> bytes:
    if sys.stdin is None:
        return b""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    with suppress(OSError):  # a regular file can't be watched, and is always ready
        loop.add_reader(_INPUT, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_reader(_INPUT)
    try:
        return os.read(_INPUT, 65_536)
    except OSError:
        return b""
