"""`eval run`: makes the attempts that an evaluation still lacks."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from attractor.checks.proofs.work import PACKS
from attractor.engine.interviewers import auto_approve
from attractor.evaluation.cases import Case, IssueCase, ReviewCase, digest
from attractor.evaluation.entry import Entry, family
from attractor.evaluation.examiner import Examiner, Key, examining
from attractor.evaluation.leaks import Surroundings, marks
from attractor.evaluation.matching import matched
from attractor.evaluation.parallel import in_parallel
from attractor.evaluation.past import Source, past, trusted_then
from attractor.evaluation.purse import Purse
from attractor.evaluation.records import Attempt, Listed, Manifest, Records, Status
from attractor.evaluation.swe_bench import predictions
from attractor.graph.values import flag
from attractor.record import lock
from attractor.record.artifacts import write_whole
from attractor.record.entries import CUT_OFF
from attractor.record.faults import Fault, Outage
from attractor.record.journal import FILE_NAME, Journal
from attractor.record.outcome import Status as Ending
from attractor.record.result import Result
from attractor.runs.launch import begin
from attractor.runs.own_ref import OwnRef
from attractor.runs.plan import Plan
from attractor.runs.review import reviewing
from attractor.workspace.sandbox import NoSandbox
from attractor.workspace.store import Store

_MOST_OUTAGES_IN_A_ROW = 3


class _Ready(NamedTuple):
    grade: Callable[[Attempt, Result], Awaitable[Attempt]]
    hidden: list[Path]


@dataclass(frozen=True)
class Terms:
    """What several evaluations may share."""

    purse: Purse
    surroundings: Surroundings
    repeats: int = 1
    jobs: int = 1
    tell: Callable[[Attempt], None] = field(default=lambda attempt: None)
    keys: dict[str, Key] = field(default_factory=dict)
    """Of the cases that have been validated, by their digests."""


async def evaluate(entry: Entry, cases: Sequence[Case], directory: Path, terms: Terms) -> Records:
    """An attempt that was scored is never made again, and every other is."""
    records, kinds = Records(directory), dict.fromkeys(case.kind for case in cases)
    manifest = Manifest(
        entrants={kind: entry.entrant(kind) for kind in kinds},
        cases={case.id: Listed(kind=case.kind, digest=digest(case)) for case in cases},
        repeats=terms.repeats,
    )
    directory.mkdir(parents=True, exist_ok=True)
    with lock.holding(directory):
        records.begin(manifest)
        try:
            evaluation = _Evaluation(entry, records, terms)
            await in_parallel(cases, terms.jobs, evaluation.take, evaluation.may_go_on)
        finally:
            _write_predictions(records)
    return records


def usual_jobs(source: Source) -> int:
    """Suites that share a database can't run at once."""
    return 1 if source.trusted.settings.services else 4


def owed(records: Records, case: Case, repeats: int) -> list[Attempt]:
    attempts = (records.attempt(case.id, case.kind, repeat) for repeat in range(1, repeats + 1))
    return [attempt for attempt in attempts if attempt.status != "scored"]


class _Evaluation:
    def __init__(self, entry: Entry, records: Records, terms: Terms) -> None:
        self._entry, self._source, self._records, self._terms = entry, entry.source, records, terms
        self._repeats, self._outages = records.manifest.repeats, 0

    def may_go_on(self) -> bool:
        return not self._terms.purse.is_empty and self._outages < _MOST_OUTAGES_IN_A_ROW

    async def take(self, case: Case) -> None:
        attempts = owed(self._records, case, self._repeats)
        if not attempts:
            return
        async with AsyncExitStack() as stack:
            try:
                ready = await (
                    self._ready_issue(case, stack) if case.kind == "issue" else self._ready_review(case)
                )
            except NoSandbox:
                raise
            except Fault as fault:
                for attempt in attempts:
                    self._settle(_unscored(attempt, "setup_failed", str(fault)))
                return
            for attempt in attempts:
                if self.may_go_on():
                    self._settle(await self._attempt(case, attempt, ready))

    async def _ready_issue(self, case: IssueCase, stack: AsyncExitStack) -> _Ready:
        examiner = await stack.enter_async_context(examining(self._source, case.base))
        hidden = await self._to_hide(examiner, [(examiner.base, await examiner.answer(case))])
        if key := self._terms.keys.get(digest(case)):
            await examiner.hide_tests(key.solved)
        else:
            key = self._terms.keys[digest(case)] = await examiner.key(case)
        return _Ready(partial(self._grade_issue, examiner, key), hidden)

    async def _ready_review(self, case: ReviewCase) -> _Ready:
        await self._source.commit(case.base)
        async with examining(self._source, case.head) as examiner:
            fixes = [
                (await examiner.tree_of(f"{bug.fix}^"), await examiner.tree_of(bug.fix)) for bug in case.bugs
            ]
            hidden = await self._to_hide(examiner, fixes)
        return _Ready(partial(_grade_review, case), hidden)

    async def _to_hide(self, examiner: Examiner, fixes: Sequence[tuple[str, str]]) -> list[Path]:
        work = examiner.work
        await examiner.lab.prepare()
        wanted = [mark for fix in fixes for mark in await marks(self._source, work.store, *fix)]
        installed = work.bench.sources.values() if work.settings.setup else ()
        return await self._terms.surroundings.to_hide(wanted, installed)

    async def _attempt(self, case: Case, before: Attempt, ready: _Ready) -> Attempt:
        records = self._records
        result = self._ungraded(case, before)
        directory = result.directory if result else records.new_run(case.id, before.repeat)
        run = str(directory.relative_to(records.directory))
        attempt = Attempt(case=case.id, kind=case.kind, repeat=before.repeat, status="interrupted", run=run)
        records.keep(attempt)  # which is what stands if the process is killed
        with self._terms.purse.drawn_on() as draw:
            result = result or await self._run(case, directory, ready.hidden)
        attempt = attempt.model_copy(update={"usage": result.usage, "seconds": result.seconds})
        if draw.refused:
            return _unscored(attempt, "out_of_budget", result.reason)
        if trouble := self._trouble(case, result):
            return _unscored(attempt, *trouble)
        try:
            return await ready.grade(attempt.model_copy(update={"status": "scored"}), result)
        except Fault as fault:
            return _unscored(attempt, "error", str(fault))

    def _ungraded(self, case: Case, attempt: Attempt) -> Result | None:
        """A run that had ended when the evaluation was interrupted needn't be paid for again."""
        directory = self._records.directory / attempt.run
        if attempt.status != "interrupted" or not (directory / FILE_NAME).exists():
            return None
        result = Result.of(Journal.read(directory))
        return result if result.state in ("finished", "failed") and not self._trouble(case, result) else None

    async def _run(self, case: Case, directory: Path, hidden: list[Path]) -> Result:
        """In a repository of its own, which holds nothing of an earlier attempt."""
        entry, source = self._entry, self._source
        base = await source.commit(case.base)
        head = await source.commit(case.head) if case.kind == "review" else None
        async with past(source, base, head) as repository:
            plan = Plan(
                entry.pipelines[case.kind],
                {**entry.params} if head else {**entry.params, "goal": case.task, "issue": case.task},
                repository.git.directory,
                directory,
                source.environment,
                await trusted_then(source, repository, base),
                entry.choices.model_copy(update={"foreign": True}),
                interviewer=auto_approve,
                # With a destination every step works in a throwaway checkout, without the network.
                destination=None if head else await OwnRef.of(repository, {}),
                repository=repository,
                hidden=hidden,
            )
            return await begin(await reviewing(plan, repository, base, head, case.task) if head else plan)

    async def _grade_issue(self, examiner: Examiner, key: Key, attempt: Attempt, result: Result) -> Attempt:
        store = examiner.work.store
        tree = await _work_of(result, store) or await store.tree(examiner.base)
        patch = await store.git.output("diff-tree", "-r", "--patch", "--binary", examiner.base, tree)
        write_whole(self._records.file(attempt.case, attempt.repeat, "patch"), patch)
        objection = await examiner.objection(key, tree)
        claimed = result.status is Ending.SUCCESS and result.state == "finished" and not result.work.report
        ended = f"\nThe run ended: {result.reason}" if objection and not claimed and result.reason else ""
        return attempt.model_copy(
            update={"resolved": not objection, "claimed": claimed, "reason": objection + ended}
        )

    def _settle(self, attempt: Attempt) -> None:
        self._outages = self._outages + 1 if attempt.status == "outage" else 0
        self._records.keep(attempt)
        self._terms.tell(attempt)

    def _trouble(self, case: Case, result: Result) -> tuple[Status, str] | None:
        """A run that reaches its own cap is scored on what it had, since that is what its user would get."""
        if result.state in ("stopped", "waiting") and not result.out_of_budget:
            return "outage" if isinstance(result.fault, Outage) else "error", result.reason
        nodes = (node for one in family(self._entry.pipelines[case.kind]) for node in one.reachable)
        survives = any(node.attributes.read("survive_outage", flag, False) for node in nodes)
        ours = (CUT_OFF, result.reason) if result.out_of_budget else (CUT_OFF,)
        lost = (one for one in result.stages if survives and one.status is None and one.notes not in ours)
        return next((("outage", one.notes) for one in lost), None)


def _unscored(attempt: Attempt, status: Status, reason: str) -> Attempt:
    return attempt.model_copy(update={"status": status, "reason": reason})


async def _work_of(result: Result, store: Store) -> str | None:
    """What the run delivered, or else its draft."""
    for pack in sorted((result.directory / PACKS).glob("*.pack")):
        await store.unpack(await asyncio.to_thread(pack.read_bytes))
    work = result.work
    if work.ground and work.commits and work.commits.holds == "all" and result.state == "finished":
        return work.ground.tree
    return work.change.tree if work.change else None


async def _grade_review(case: ReviewCase, attempt: Attempt, result: Result) -> Attempt:
    findings = tuple(matched(finding, case.bugs) for finding in result.findings)
    found = len({fix for finding in findings for fix in finding.bugs})
    scores = {"bugs": len(case.bugs), "found": found, "findings": findings}
    return attempt.model_copy(update=scores | {"reason": "" if result.finished else result.reason})


def _write_predictions(records: Records) -> None:
    manifest = records.manifest
    if entrant := manifest.entrants.get("issue"):
        name = "-".join(["attractor", entrant.pipeline, *entrant.models]).replace("/", "__")
        scored = [one for one in records.attempts() if one.kind == "issue" and one.status == "scored"]
        for repeat in range(1, manifest.repeats + 1):
            files = {
                one.case: records.file(one.case, repeat, "patch") for one in scored if one.repeat == repeat
            }
            patches = {case: file.read_bytes().decode(errors="replace") for case, file in files.items()}
            file = "predictions.jsonl" if repeat == 1 else f"predictions-{repeat}.jsonl"
            write_whole(records.directory / file, predictions(patches, name))
