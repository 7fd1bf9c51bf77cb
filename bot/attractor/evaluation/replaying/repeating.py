"""Runs a recorded run again, sitting by sitting."""

import shutil
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from attractor.evaluation.recorded import Recorded
from attractor.evaluation.replaying import stage
from attractor.evaluation.replaying.comparing import Divergence, divergences
from attractor.evaluation.replaying.noise import Meant
from attractor.evaluation.replaying.understudy import Understudy
from attractor.record import lock
from attractor.record.events import Event, Listener, ignore
from attractor.record.faults import Fault
from attractor.record.journal import Journal
from attractor.record.paths import node_of
from attractor.record.result import Result
from attractor.record.work import Dossier
from attractor.runs.beginning import read_earlier
from attractor.runs.directory import follow
from attractor.runs.drift import reviewing_documents
from attractor.runs.launch import begin
from attractor.runs.locate import locate
from attractor.runs.pipelines import PIN, Pipeline
from attractor.runs.plan import Plan
from attractor.runs.registry import Extensions
from attractor.runs.resuming import go_on
from attractor.runs.review import Reviewed, reviewing
from attractor.runs.settings import Settings
from attractor.runs.trusted import Trusted
from attractor.workers.programs.choice import PROGRAMS, worker_of
from attractor.workspace.diff import compared
from attractor.workspace.repository import Repository


@dataclass(frozen=True)
class Changes:
    """What to take in place of the recorded run's own."""

    cwd: Path | None = None
    pipeline: str | None = None
    commit: str | None = None
    settings_from: str | None = None


@dataclass(frozen=True)
class Replayed:
    recorded: Result
    again: Result
    divergences: list[Divergence]
    """At most one for each step, the earliest first."""
    remarks: list[str] = field(default_factory=list)
    """What the replay had to assume."""


async def replay(
    directory: Path,
    environment: Mapping[str, str],
    changes: Changes,
    keep_in: Path | None = None,
    sandboxed: bool = True,
    emit: Listener = ignore,
) -> Replayed:
    recorded = Recorded.at(directory.resolve())
    _refuse_if_unfit(recorded)
    if keep_in and keep_in.resolve().is_relative_to(recorded.directory):
        raise Fault(
            f"{keep_in} is inside the recorded run, which a replay leaves as it is. Name another place."
        )
    if keep_in and keep_in.exists() and any(keep_in.iterdir()):
        raise Fault(f"{keep_in} is not empty. Name a new directory for the replay.")
    async with AsyncExitStack() as stack:
        made = TemporaryDirectory(prefix="attractor-", ignore_cleanup_errors=True)
        scratch, understudy = Path(stack.enter_context(made)).resolve(), Understudy(recorded)

        def hear(event: Event) -> None:
            understudy.pace.hear(event)
            emit(event)

        cwd = changes.cwd or follow(recorded.begun.pointers.get("cwd"), recorded.directory) or Path.cwd()
        plan = Plan(
            await locate(changes.pipeline, cwd, environment, (), changes.settings_from)
            if changes.pipeline
            else Pipeline.pinned(recorded.directory),
            recorded.begun.params,
            cwd.resolve(),
            (keep_in or scratch / "run").resolve(),
            environment,
            Trusted(Settings(), "", {}),
            recorded.begun.choices,
            extensions=Extensions(tools=understudy.tools()),
            sandboxed=sandboxed,
            emit=hear,
            interviewer=understudy.answer,
            replay=understudy,
            model_for=understudy.model_for,
            budget=understudy.budget,
        )
        setting = _Setting(recorded, changes, understudy, scratch, stack)
        if not plan.choices.simulate:
            plan = await setting.around(plan)
        if changes.pipeline:
            setting.edits.append((_text_of(Pipeline.pinned(recorded.directory)), _text_of(plan.pipeline)))
        else:
            _copy_child_graphs(recorded, plan.directory)
        result = await begin(plan)
        while result.state in ("stopped", "waiting") and (resumes := understudy.pace.next_sitting()):
            added = {name: value for resumed in resumes for name, value in resumed.params.items()}
            plan = replace(plan, params={**added, **plan.params}, choices=resumes[-1].choices)
            result = await go_on(plan, Journal.read(plan.directory), None, None, None)
        found = divergences(recorded, Recorded.at(plan.directory), Meant.by(setting.edits))
        return Replayed(Result.of(recorded), result, found, setting.remarks)


def _refuse_if_unfit(recorded: Recorded) -> None:
    if lock.is_held(recorded.directory):
        raise Fault(f"The run in {recorded.directory} is still at work. Replay it when it has ended.")
    if not (lacking := [step for step in recorded.paid if not recorded.last_talk(step)]):
        return
    for pin in recorded.directory.rglob(PIN):
        graph = Pipeline.pinned(pin.parent).graph
        for step in (step for step in lacking if node_of(step) in graph.nodes):
            if (worker := worker_of(graph, graph.nodes[node_of(step)], recorded.choices.worker)) in PROGRAMS:
                raise Fault(
                    f"{step} was done by another program, the worker {worker}, which can't be given recorded "
                    "replies. Only runs of the built-in agent can be replayed."
                )
    raise Fault(
        f"The run in {recorded.directory} lacks the transcript of {lacking[0]}, or it is damaged, so there "
        "are no replies to give. A run's git ref holds none: use the directory of the job that ran it."
    )


def _text_of(pipeline: Pipeline) -> str:
    return "\n".join(pipeline.files.values())


def _copy_child_graphs(recorded: Recorded, directory: Path) -> None:
    for pin in (recorded.directory / "steps").rglob(PIN):
        copy = directory / pin.relative_to(recorded.directory)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(pin, copy)


@dataclass(frozen=True)
class _Setting:
    """Gives a plan the settings and the files that the recorded run began with."""

    recorded: Recorded
    changes: Changes
    understudy: Understudy
    scratch: Path
    stack: AsyncExitStack
    remarks: list[str] = field(default_factory=list)
    edits: list[tuple[str, str]] = field(default_factory=list)
    """The texts that were asked to be different, as they were and as they are."""

    async def around(self, plan: Plan) -> Plan:
        begun, ground = self.recorded.begun, Dossier.of(self.recorded.proposals.values()).ground
        try:
            repository = await Repository.open(plan.cwd, plan.environment)
        except Fault:
            if begun.settings_commit or ground or plan.choices.review or self.changes.commit:
                raise Fault(
                    f"The run worked in a git repository, and {plan.cwd} is none. Name a clone with --cwd."
                ) from None
            return await self._outside_a_repository(plan)
        environment = stage.cut_off(plan.environment, repository, self.scratch)
        repository = await Repository.open(plan.cwd, environment)
        plan = replace(plan, environment=environment)
        if not await repository.commit("HEAD") and not begun.settings_commit:
            return await self._outside_a_repository(plan)
        plan = replace(plan, trusted=await self._trusted(plan, repository))
        if self.changes.settings_from:
            await self._note_changes(repository, begun.settings_commit, plan.trusted.commit)
        commit = self.changes.commit and await stage.require(repository, self.changes.commit)
        nowhere = partial(stage.Nowhere, self.recorded, self.understudy.pace, repository, plan.directory)
        if plan.choices.review:
            head = commit or await stage.require(repository, plan.params["head"])
            await self._note_changes(repository, plan.params["head"], commit)
            return await self._reviewing(replace(plan, spare_destination=nowhere(head)), repository, head)
        if ground:
            await (destination := nowhere(commit)).look(None)
            await self._note_changes(repository, ground.base, commit)
            return replace(plan, destination=destination)
        await self._note_changes(repository, begun.commit, commit)
        commit = commit or await self._checked_out(repository)
        # A changed pipeline may work on drafts where the recorded one did not.
        plan = replace(plan, spare_destination=nowhere(commit))
        self.remarks.append(f"It began from the files of {commit[:7]}, without any that were not committed.")
        copy = stage.copy_of_commit(plan, repository, commit, begun.branch)
        return replace(plan, workspace=await self.stack.enter_async_context(copy))

    async def _note_changes(self, repository: Repository, old: str, new: str | None) -> None:
        if old and new and await repository.commit(old):
            for file in (await compared(repository, old, new)).values():
                was, now = ("\n".join(line[1:] for line in file.changed(sign)) for sign in "-+")
                self.edits.append((was, now))

    async def _outside_a_repository(self, plan: Plan) -> Plan:
        if not self.changes.cwd:
            self.remarks.append(
                "The run began from no commit, so this began with no files. To begin with a copy of a "
                "directory, add --cwd."
            )
        plan = replace(plan, environment=stage.cut_off(plan.environment, None, self.scratch))
        return replace(
            plan, workspace=await stage.copy_of_directory(plan, self.changes.cwd, self.scratch / "copy")
        )

    async def _trusted(self, plan: Plan, repository: Repository) -> Trusted:
        if named := self.changes.settings_from or self.recorded.begun.settings_commit:
            return await Trusted.at(repository, await stage.require(repository, named))
        self.remarks.append("The run does not say where it read its settings, so today's were taken.")
        return await Trusted.around(plan.cwd, plan.environment)

    async def _checked_out(self, repository: Repository) -> str:
        begun = self.recorded.begun
        if begun.commit:
            return await stage.require(repository, begun.commit)
        self.remarks.append("The run does not say at which commit it began. To name one, add --commit.")
        with suppress(Fault):
            return await stage.require(repository, f"HEAD@{{{begun.time}}}")
        return await stage.require(repository, "HEAD")

    async def _reviewing(self, plan: Plan, repository: Repository, head: str) -> Plan:
        if plan.pipeline.graph.of_type("drift.survey"):
            return await reviewing_documents(replace(plan, params={**plan.params, "head": head}))
        base, earlier, last = (
            await stage.require(repository, plan.params["base"]),
            read_earlier(self.recorded.directory),
            None,
        )
        if earlier.since:
            since = await stage.require(repository, earlier.since)
            last = Reviewed(await repository.merge_base(base, since) or base, since, lambda _: earlier.starts)
        plan = await reviewing(
            plan, repository, base, head, plan.params.get("description", ""), last, earlier.known
        )
        scope = replace(plan.subject.scope, affordable=earlier.affordable)
        return replace(plan, subject=replace(plan.subject, scope=scope))
