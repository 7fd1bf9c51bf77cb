"""Runs a job in a process of its own, so that it can use another core, and crash or be stopped alone."""

import multiprocessing
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from pathlib import Path

from attractor.server.config import Config
from attractor.server.job import Ending, Job
from attractor.server.seats import Nudges

_LOOK_SECONDS = 1
_context = multiprocessing.get_context("forkserver")


def warm_up(directory: Path) -> None:
    """Jobs are forked from a process that has no threads, and has imported what they need."""
    _context.set_forkserver_preload(["attractor.server.preloaded"])
    # Its socket must not lie where a cleaner of /tmp would take it, and can't have a long path.
    before, tempfile.tempdir = tempfile.tempdir, f"/proc/self/fd/{os.open(directory, os.O_RDONLY)}"
    try:
        forkserver.ensure_running()
    finally:
        tempfile.tempdir = before


def supervise(job: Job, config: Config, directory: Path, look: Callable[[], Nudges | Ending]) -> Ending:
    """Each second, `look` gives what the job should be told, or the ending with which it is cut off."""
    ours, theirs = _context.Pipe()
    process = _context.Process(target=_enter, args=(job, config, directory, theirs))
    told = Nudges()
    try:
        with theirs:
            process.start()
        while not ours.poll(_LOOK_SECONDS):
            if isinstance(news := look(), Ending):
                return news
            if news.number > told.number:
                with suppress(OSError):  # it has just ended
                    ours.send(told := news)
        return Ending(*ours.recv())
    except (EOFError, OSError) as error:
        if not process.pid:
            return Ending("outage", f"No process could be started for the job: {error}", ok=False)
        process.join(_LOOK_SECONDS)
        return Ending("crashed", f"The job's process ended with {process.exitcode}.", ok=False)
    finally:
        if process.pid:
            process.kill()
            process.join()
            process.close()
        ours.close()


def _enter(job: Job, config: Config, directory: Path, worker: Connection) -> None:
    from attractor.server.performing import main

    main(job, config, directory, worker)
