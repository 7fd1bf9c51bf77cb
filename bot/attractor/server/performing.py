"""One job, in its own process."""

import asyncio
import logging
import os
import signal
import threading
from collections.abc import Awaitable, Coroutine
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import sha256
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from attractor.github.api import Api
from attractor.github.issues import Issues
from attractor.github.markers import read_marker, write_marker
from attractor.github.models import Payload
from attractor.jobs.dispatch import handle
from attractor.jobs.job import Report, Runner
from attractor.jobs.lane.claim import Consumed
from attractor.jobs.lane.wishes import commands
from attractor.record import budget
from attractor.record.faults import Fault, Outage
from attractor.record.templates import Templates
from attractor.server.archive import Archive
from attractor.server.chores import CHORES
from attractor.server.config import Config
from attractor.server.database import UNAVAILABLE, cause_of, connect
from attractor.server.errands import Errand, run_on_issue, run_submitted, timeout_after
from attractor.server.installations import equipped, temporary_files_in
from attractor.server.isolation import job_environment
from attractor.server.job import MOST_OUTAGES, Ending, Job
from attractor.server.logs import log_as_json
from attractor.server.queue import Queue
from attractor.server.seats import Nudges
from attractor.server.spending import DailyAllowance
from attractor.views.markdown import line

_log = logging.getLogger(__name__)
_templates = Templates(__file__, line=line)


def main(job: Job, config: Config, directory: Path, worker: Connection) -> None:
    # A terminal and a service manager signal every process. When to stop is for the worker to say.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    os.setsid()
    log_as_json(config, job=job.id)
    ending = asyncio.run(_Performance(job, config, directory).ending(worker))
    worker.send(tuple(ending._replace(message=config.secrets.redact(ending.message))))


class _Performance:
    def __init__(self, job: Job, config: Config, directory: Path) -> None:
        self._job = job
        self._config = config
        self._directory = directory
        self._engine = connect(config.database, connections=2)
        self._archive = Archive(self._engine)
        self._allowance = DailyAllowance(self._engine, config, job.repository)
        self._nudged = asyncio.Event()
        self._nudges = Nudges()

    async def ending(self, worker: Connection) -> Ending:
        threading.Thread(target=self._hear, args=(worker, asyncio.get_running_loop()), daemon=True).start()
        budget.allowance.set(self._allowance)
        try:
            return await self._perform()
        except Outage as outage:
            return Ending("outage", str(outage), ok=False)
        except UNAVAILABLE as error:
            return Ending("outage", f"The database is out of reach: {cause_of(error)}", ok=False)
        except Fault as fault:
            return Ending("failed", str(fault), ok=False)
        except Exception as error:
            _log.exception("The job crashed")
            return Ending("crashed", type(error).__name__, ok=False)

    def _hear(self, worker: Connection, loop: asyncio.AbstractEventLoop) -> None:
        """A job must not outlive its worker, since another is going to take it over."""
        try:
            while True:
                self._nudges = worker.recv()
                with suppress(RuntimeError):  # the job has just ended
                    loop.call_soon_threadsafe(self._nudged.set)
        except (EOFError, OSError):
            os._exit(1)

    async def _perform(self) -> Ending:
        job, config = self._job, self._config
        if job.repository and not config.serves(job.repository):
            return Ending("skipped", "Its owner is no longer among ATTRACTOR_OWNERS.")
        if job.kind in CHORES:
            return Ending("finished", await asyncio.to_thread(CHORES[job.kind], job, config, self._engine))
        if not job.repository:
            errand, environment = Errand.model_validate(job.content), job_environment(config, "")
            with temporary_files_in(self._directory):
                report = await run_submitted(errand, self._archive, self._directory, environment)
            if due := timeout_after(errand, report):
                await asyncio.to_thread(Queue(self._engine).postpone, Job.of_errand(due[0]), due[1])
            return _ending_of(report)
        async with (
            equipped(config, job.repository, job.installation, self._directory) as bare,
            self._archive.mirroring(job.id, job.repository, job.number, bare.runs) as mirror,
        ):
            runner = replace(bare, emit=mirror.emit, nudged=self._nudged, recovered=job.begun, name=job.id)
            runner = replace(runner, elsewhere="the run's page on the bot's server")
            stops: list[Awaitable[object]] = [mirror.cancel_asked.wait()]
            stops += [self._cancelled(runner)] if job.kind == "review" else []
            if done := await _unless(self._handle(runner), stops):
                return await self._conclude(done, runner)
            return Ending("cancelled")

    async def _handle(self, runner: Runner) -> Report:
        job = self._job
        try:
            if job.kind == "errand":
                return await run_on_issue(Errand.model_validate(job.content), self._archive, runner)
            return await handle(job.event, Payload.model_validate(job.content), runner)
        except Fault as fault:
            return Report("failed", str(fault), ok=False, fault=fault)

    async def _cancelled(self, runner: Runner) -> None:
        """Returns when a writer cancels this review. A run on an issue listens for itself."""
        while True:
            await self._nudged.wait()
            self._nudged.clear()
            number = self._job.number
            earlier = Consumed(comments={str(number): (self._nudges.first_comment or 1) - 1})
            with suppress(Fault):
                async with Api.open(runner.access) as api:
                    issues = Issues(api)
                    wishes = await commands(number, await issues.comments(number), earlier, issues)
                if any(wish.word == "cancel" for wish in wishes):
                    return

    async def _conclude(self, report: Report, runner: Runner) -> Ending:
        job = self._job
        # A drift review's address is that of its issue, which is there whatever came of this run.
        settled = report.ok or bool(report.url and job.kind != "drift")
        fault = report.fault or (report.result.fault if report.result and not settled else None)
        if isinstance(fault, Outage):
            if job.kind == "review" and not settled and job.outages + 1 >= MOST_OUTAGES:
                await self._tell(runner, "failed", job.key, str(fault))
            raise fault
        if settled:
            return _ending_of(report)
        if job.kind in ("review", "drift", "learn") and (refusal := self._allowance.refusal):
            await self._tell(runner, "capped", f"{datetime.now(UTC):%Y-%m-%d}", str(refusal))
            return Ending("capped", str(refusal))
        if job.kind == "review" and report.ending == "failed":
            await self._tell(
                runner, "failed", sha256(report.message.encode()).hexdigest()[:12], report.message
            )
        return _ending_of(report)

    async def _tell(self, runner: Runner, kind: str, key: str, reason: str) -> None:
        """Once for each `key`. An App has no failed workflow to show the maintainers."""
        if not (number := self._job.number):
            return
        reply, reason = self._job.event == "pull_request_review_comment", self._config.secrets.redact(reason)
        text = _templates.render("unreviewed", kind=kind, reply=reply, reason=reason)
        async with Api.open(runner.access) as api:
            issues = Issues(api)
            for comment in await issues.comments(number):
                if read_marker(kind, comment.body) == {"key": key} and await api.is_us(comment.author):
                    return
            await issues.post(number, write_marker(kind, key=key) + text)


def _ending_of(report: Report) -> Ending:
    return Ending(report.ending, f"{report.message} {report.url}".strip(), report.ok)


async def _unless(work: Coroutine[Any, Any, Report], stops: list[Awaitable[object]]) -> Report | None:
    """None if one of `stops` came first. The work has then been cancelled, and has unwound."""
    task = asyncio.create_task(work)
    tasks = [task, *map(asyncio.ensure_future, stops)]
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for one in tasks:
        one.cancel()
    await asyncio.wait(tasks)
    return None if task.cancelled() else task.result()
