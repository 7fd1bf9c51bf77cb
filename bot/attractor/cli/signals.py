"""Lets Ctrl-C and SIGTERM unwind a command's work, which ends its processes and saves its state."""

from collections.abc import Awaitable
from typing import TypeVar

from attractor.record.faults import Fault

T = TypeVar("T")


def run_interruptibly(work: Awaitable[T]) -> T:
    import asyncio
    import signal

    async def guarded() -> T:
        task = asyncio.ensure_future(work)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        try:
            return await task
        except asyncio.CancelledError:
            raise Fault("Interrupted before the work was done.") from None

    return asyncio.run(guarded())
