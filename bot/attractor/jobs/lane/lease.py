"""The one job at a time that may act on an issue and its pull request, and the run that it keeps for them."""

import asyncio
import math
import os
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from hashlib import sha256
from typing import TypeVar

from attractor.checks.proofs.work import PACKS
from attractor.jobs.job import Runner
from attractor.jobs.lane.claim import Claim, Ticket
from attractor.record.faults import Fault
from attractor.record.journal import FILE_NAME
from attractor.runs.directory import new_run_directory
from attractor.runs.pipelines import PIN
from attractor.workspace.origin import Origin
from attractor.workspace.process import to_the_end
from attractor.workspace.state_ref import StateRef

# Not refs/attractor/issue-N: git would take that for the branch attractor/issue-N, and prefer it.
REFS = "refs/attractor/runs/"

_CLAIM, _RUN = "claim.json", "run"
# Any reader can fetch the ref, so transcripts and logs stay behind.
_CARRIED = (FILE_NAME, PIN, f"steps/**/{PIN}", f"{PACKS}/*.pack", "artifacts/*.json")
_BEATS = 3
_LOOKS_IN_A_BEAT = 12

T = TypeVar("T")


class LeaseLost(Fault):
    def __init__(self) -> None:
        super().__init__("Another job has taken this run over, so this one has stopped.")


class Lease:
    def __init__(self, origin: Origin, number: int, runner: Runner) -> None:
        self._ref = StateRef(origin, f"{REFS}{number}")
        self._runner = runner
        self._holder = (sha256(runner.name.encode()).digest()[:6] if runner.name else os.urandom(6)).hex()
        self._writing = asyncio.Lock()
        self.claim = Claim(version=1)
        self.directory = new_run_directory(runner.runs)
        self.beat = _beat(runner.environment.get("ATTRACTOR_POLL_SECONDS") or "60")

    async def look(self) -> Claim:
        await self._ref.look()
        self.claim = Claim.parse(await self._ref.read(_CLAIM), self._ref.name)
        return self.claim

    async def take(self) -> bool:
        """False if another job is at work, which looks for more to do when it is done.

        A job that was killed holds the lease until it expires, so this waits for a sign of life.
        """
        seen = None
        while True:
            claim = self.claim
            if (
                claim.holder not in ("", self._holder)
                and claim.expires > time.time()
                and not self._runner.dry_run
            ):
                if seen and seen.holder == claim.holder and seen.expires != claim.expires:
                    return False
                seen = claim
                await asyncio.sleep(self.beat / _LOOKS_IN_A_BEAT)
            else:
                self.forget_run()
                await self._ref.extract(_RUN, self.directory)
                with suppress(LeaseLost):
                    await self.save()
                    return True
            await self.look()

    @property
    def exists(self) -> bool:
        return self._ref.commit is not None

    @property
    def ticket(self) -> Ticket:
        assert self.claim.ticket
        return self.claim.ticket

    def forget_run(self) -> None:
        self.directory = new_run_directory(self._runner.runs)

    @property
    def journal_bytes(self) -> int:
        file = self.directory / FILE_NAME
        return file.stat().st_size if file.exists() else 0

    def amend(self, **changes: object) -> None:
        """Changes the ticket. The next save stores that."""
        self.claim = self.claim.with_ticket(self.ticket.model_copy(update=changes), self.claim.consumed)

    async def save(self) -> None:
        """Stores the claim and the run, and renews the lease."""
        lasts_until = time.time() + _BEATS * self.beat
        await to_the_end(self._write(self._holder))
        if time.time() >= lasts_until:  # it took so long that another job may have stepped in
            await to_the_end(self._write(self._holder))

    async def during(self, task: asyncio.Task[T], each_beat: Callable[[], Awaitable[None]]) -> None:
        """Returns when the task is over, and ends it if this is cut short."""
        nudged = self._runner.nudged
        try:
            while True:
                nudge = asyncio.create_task(nudged.wait())
                try:
                    await asyncio.wait([task, nudge], timeout=self.beat, return_when=asyncio.FIRST_COMPLETED)
                finally:
                    nudge.cancel()
                if task.done():
                    return
                nudged.clear()
                await each_beat()
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def release(self, remembered: bool) -> None:
        """Once a comment has `remembered` what was consumed, a ref without a run can go."""
        await to_the_end(self._write("", delete=remembered and self.claim.ticket is None))

    async def _write(self, holder: str, delete: bool = False) -> None:
        if self._runner.dry_run:
            return
        async with self._writing:
            expires = time.time() + _BEATS * self.beat if holder else 0
            self.claim = self.claim.model_copy(update={"holder": holder, "expires": expires})
            files = {_CLAIM: self.claim.model_dump_json().encode()} | (
                self._run_files() if self.claim.ticket else {}
            )
            if not await (self._ref.delete() if delete else self._ref.write(files)):
                raise LeaseLost

    def _run_files(self) -> dict[str, bytes]:
        found = [file for pattern in _CARRIED for file in self.directory.glob(pattern)]
        return {f"{_RUN}/{file.relative_to(self.directory)}": file.read_bytes() for file in found}


def _beat(text: str) -> float:
    try:
        if math.isfinite(seconds := float(text)) and seconds > 0:
            return seconds
    except ValueError:
        pass
    raise Fault(f'ATTRACTOR_POLL_SECONDS is "{text}". Write a number above 0.')
