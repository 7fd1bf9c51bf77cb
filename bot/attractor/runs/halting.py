"""Pauses or cancels a run, from outside the process that works on it."""

import asyncio
from pathlib import Path
from time import monotonic

from attractor.engine.execute import ended_by
from attractor.record import halt, lock
from attractor.record.checkpoint import write_checkpoint
from attractor.record.faults import Fault
from attractor.record.halt import Halt, Halted
from attractor.record.journal import Journal, require_run
from attractor.record.secrets import Secrets
from attractor.runs.resuming import refuse_if_over

_PATIENCE_SECONDS = 60


async def halt_run(directory: Path, how: Halt) -> Journal:
    """Returns once no process works on it. Pausing a run that is not at work changes nothing."""
    require_run(directory)
    if how != _halted(known := Journal.read(directory)):
        refuse_if_over(known)
    deadline = monotonic() + _PATIENCE_SECONDS
    try:
        while lock.is_held(directory):
            if monotonic() > deadline:
                raise Fault(
                    f"The process that works on {directory} has not stopped in {_PATIENCE_SECONDS} s. "
                    "It may be suspended. End it, and try again."
                )
            halt.ask(directory, how)  # each time, since a run that is just beginning clears old requests
            await asyncio.sleep(halt.POLL_SECONDS)
    finally:
        halt.withdraw(directory, how)
    with lock.holding(directory):
        journal = Journal.read(directory)
        if _halted(journal) != how:
            refuse_if_over(journal)
            if how == "cancelled":
                ended = journal.reopened(Secrets()).append(ended_by(Halted(how), journal.seconds))
                write_checkpoint(journal, ended, {})
    return journal


def _halted(journal: Journal) -> Halt | None:
    return journal.ended.halted if journal.ended else None
