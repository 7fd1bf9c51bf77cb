"""Stays with a run: shows its progress, answers its gates, and makes a result of an interruption."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from pathlib import Path

from attractor.cli.console import ConsoleInterviewer
from attractor.cli.display import Display, fitting_display
from attractor.engine.interviewers import auto_approve, decline
from attractor.engine.nodes import Interviewer
from attractor.record.events import Event, Listener, QuestionAsked, RunStarted
from attractor.record.journal import Journal
from attractor.record.result import Result
from attractor.views.lines import Span
from attractor.views.work import work_for_terminal
from attractor.workspace.sandbox import NoSandbox

Start = Callable[[Listener, Interviewer | None], Awaitable[Result]]


async def attend(start: Start, on_human_gate: str | None = None, verb: str = "") -> Result:
    """With a verb, it first says where the run is kept, which is all that a killed run leaves to go by."""
    display = fitting_display()
    interviewer = _interviewer(on_human_gate, display)
    directory: Path | None = None

    def listen(event: Event) -> None:
        nonlocal directory
        if isinstance(event, RunStarted):
            directory = event.directory
            if verb:
                kept = Span(f"The run is kept in {directory.resolve()}", "dim")
                display.print([f"{verb} {event.pipeline}. ", kept])
            display.open()
        if isinstance(event, QuestionAsked) and directory and isinstance(interviewer, ConsoleInterviewer):
            work = Result.of(Journal.read(directory)).work
            for line in work_for_terminal(work) if work.commits else ():
                display.print(line)
        display.show(event)

    try:
        return await start(listen, interviewer)
    except NoSandbox as fault:
        raise NoSandbox(f"{fault} Or, for code that you trust, add --no-sandbox.") from None
    except asyncio.CancelledError:
        if directory is None:
            raise
        return Result.of(Journal.read(directory))
    finally:
        display.close()


def _interviewer(on_human_gate: str | None, display: Display) -> Interviewer | None:
    ways: dict[str, Interviewer] = {
        "fail": decline,
        "auto-approve": auto_approve,
        "console": ConsoleInterviewer(display),
    }
    return ways.get(on_human_gate or ("console" if os.isatty(0) else "wait"))
