"""Keeps two processes from working on one run. The system frees the lock when its holder dies."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from attractor.record.faults import Fault


@contextmanager
def holding(directory: Path) -> Iterator[None]:
    with _opened(directory) as descriptor:
        if not _take(descriptor, fcntl.LOCK_EX):
            time.sleep(0.05)  # it may only have been looked at
            if not _take(descriptor, fcntl.LOCK_EX):
                raise Fault(f"Another process is working on the run in {directory}. Wait for it, or stop it.")
        yield


@contextmanager
def in_turn(directory: Path) -> Iterator[None]:
    """Waits for whoever holds it."""
    with _opened(directory) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def is_held(directory: Path) -> bool:
    with _opened(directory) as descriptor:
        return not _take(descriptor, fcntl.LOCK_SH)


@contextmanager
def _opened(directory: Path) -> Iterator[int]:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _take(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
