"""Lets a signal unwind a command's work, which ends its processes and saves its state."""

from collections.abc import Awaitable
from typing import TypeVar

from attractor.record.faults import Fault

T = TypeVar("T")

_SECONDS_TO_UNWIND = 3


def run_interruptibly(work: Awaitable[T]) -> T:
    import asyncio
    import signal

    async def guarded() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)
        undisturbed_until = loop.time()

        def interrupt() -> None:
            """A second signal straight after the first would cut the unwinding short."""
            nonlocal undisturbed_until
            if loop.time() >= undisturbed_until:
                undisturbed_until = loop.time() + _SECONDS_TO_UNWIND
                task.cancel()

        under_nohup = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
        for number in (signal.SIGINT, signal.SIGTERM, *([] if under_nohup else [signal.SIGHUP])):
            loop.add_signal_handler(number, interrupt)
        try:
            return await task
        except asyncio.CancelledError:
            raise Fault("Interrupted before the work was done.") from None

    return asyncio.run(guarded())
