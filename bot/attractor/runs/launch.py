"""Wires a plan up and runs it. Every door comes through here."""

import shutil
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from attractor.agent.tracing import tracing
from attractor.agent.web import web_tools
from attractor.checks.proofs.nodes import Proofs
from attractor.checks.reproduction.nodes import Reproductions
from attractor.checks.reproduction.site import Site
from attractor.engine.execute import execute
from attractor.engine.nodes import Run
from attractor.record import lock
from attractor.record.budget import Budget
from attractor.record.checkpoint import now
from attractor.record.entries import Begun
from attractor.record.events import Notice
from attractor.record.journal import FILE_NAME, VERSION, Journal, occupied
from attractor.record.result import Result
from attractor.runs import beginning, registry
from attractor.runs.children import Children
from attractor.runs.directory import point_at, write_manifest
from attractor.runs.models import Models
from attractor.runs.packs import PACKS
from attractor.runs.plan import Plan
from attractor.runs.preflight import Cleared, preflight, programs_of
from attractor.runs.sources import Folder, Pinned
from attractor.workspace.checkout import Workspace
from attractor.workspace.in_place import in_place
from attractor.workspace.sandbox import Sandbox, clean_environment
from attractor.workspace.snapshot import snapshot

if TYPE_CHECKING:
    from attractor.workspace.bench import Bench

_KEPT_FOR_THE_MODELS = 0.25
"""The last share of a review's time, in which no script or suggestion is tried."""


async def begin(plan: Plan) -> Result:
    """Raises a fault, and leaves no run behind, for whatever can be known in advance."""
    if (plan.directory / FILE_NAME).exists():
        raise occupied(plan.directory)
    commits = await beginning.commits_of(plan)

    def create(cleared: Cleared, stack: AsyncExitStack) -> Journal:
        pipeline, directory, secrets = plan.pipeline, plan.directory, plan.secrets
        directory.mkdir(parents=True, exist_ok=True)
        stack.enter_context(lock.holding(directory))
        if (directory / FILE_NAME).exists():
            raise occupied(directory)
        # The pin comes first, so that whenever there is a journal it can be resumed.
        pipeline.pin(directory, secrets, cleared.children)
        source = pipeline.source.behind if isinstance(pipeline.source, Pinned) else pipeline.source
        places = {"cwd": plan.cwd} | ({"source": source.base} if isinstance(source, Folder) else {})
        begun = Begun(
            version=VERSION,
            pipeline=pipeline.name,
            params=dict(plan.params),
            time=now(),
            fingerprint=pipeline.fingerprint(secrets),
            choices=plan.choices,
            pointers={name: point_at(place, directory) for name, place in places.items()},
        )
        beginning.keep_earlier(plan)
        journal = Journal.create(directory, secrets, begun.model_copy(update=commits))
        write_manifest(journal, pipeline.graph)
        return journal

    return await launch(plan, create)


async def launch(plan: Plan, open_journal: Callable[[Cleared, AsyncExitStack], Journal]) -> Result:
    """The journal is asked for only once everything else has been checked."""
    plan = _with_lessons(plan)
    async with AsyncExitStack() as stack:
        models, proofs = Models(plan.trusted.settings, plan.choices, plan.environment), Proofs(PACKS)
        stack.push_async_callback(models.close)
        replay = plan.replay
        model_for = plan.model_for or ((lambda visit: ("replay", replay)) if replay else models)
        programs = programs_of(plan, models)
        trusted, tracer = plan.trusted, await stack.enter_async_context(tracing(plan.environment))
        types = registry.node_types(
            plan.extensions,
            model_for,
            trusted.guidance,
            plan.subject,
            proofs,
            trusted.skills,
            tracer,
            programs,
            web_tools(plan.environment, trusted.settings.web),
            _reproductions(plan, stack, lambda: budget),
        )
        if plan.choices.simulate:
            types = registry.simulated(types)
        cleared, caps = preflight(plan, types, models), plan.caps
        benched = None
        if _works_on_drafts(plan, cleared, proofs):
            from attractor.runs.benched import Benched

            benched = await Benched.open(plan, cleared, proofs, stack)
        workspace = (
            benched.workspace
            if benched
            else plan.workspace or await _workspace(plan, stack)
            if cleared.needs_checkout
            else None
        )

        journal = open_journal(cleared, stack)
        extensions = plan.extensions
        children = Children(
            plan.pipeline, extensions.transforms, lambda child: child.check(types, extensions.lint_rules)
        )
        budget, around = plan.budget(caps, journal, plan.began), benched.begin(journal) if benched else None
        run = Run(journal, budget, plan.emit, types, workspace, plan.interviewer, children, around)
        result = await execute(plan.pipeline.graph, run, benched.conclude if benched else None)
        if result.status == "success":
            shutil.rmtree(plan.directory / "worktrees", ignore_errors=True)
        return result


def _with_lessons(plan: Plan) -> Plan:
    """A damaged playbook is reported, and stops nothing."""
    trusted = plan.trusted
    for trouble in trusted.playbook_trouble:
        plan.emit(Notice(trouble))
    if not (trusted.playbook and (room := trusted.settings.playbook.max_tokens)):
        return plan
    from attractor.checks.playbook.document import Playbook
    from attractor.checks.playbook.lessons import Lessons

    lessons = Lessons(Playbook.parse(trusted.playbook), room, lambda text: plan.emit(Notice(text)))
    return replace(plan, subject=replace(plan.subject, lessons=lessons))


def _reproductions(plan: Plan, stack: AsyncExitStack, budget: Callable[[], Budget]) -> Reproductions:
    async def opened() -> "Bench":
        from attractor.runs.benched import open_bench

        return await open_bench(plan, plan.subject.repository, stack)

    site = Site(
        plan.trusted.settings,
        plan.trusted.commit,
        plan.secrets,
        opened,
        spare_seconds=lambda: budget().seconds_left - budget().caps.minutes * 60 * _KEPT_FOR_THE_MODELS,
        warn=lambda text: plan.emit(Notice(text)),
    )
    return Reproductions(plan.subject, site)


def _works_on_drafts(plan: Plan, cleared: Cleared, proofs: Proofs) -> bool:
    replaced = {kind.name for kind in plan.extensions.node_types}
    ours = (node for node in cleared.nodes if node.type not in replaced)
    return not plan.choices.simulate and bool(plan.destination or any(map(proofs.needs_a_bench, ours)))


async def _workspace(plan: Plan, stack: AsyncExitStack) -> Workspace:
    passed, private = plan.trusted.settings.env, [plan.directory.resolve(), *plan.hidden]
    if plan.choices.review:
        repository = plan.subject.repository
        private += [repository.root, repository.git_directory]
        sandbox = Sandbox.on_this_machine(plan.environment, private) if plan.sandboxed else None
        opening = snapshot(
            repository, plan.subject.change.head, clean_environment(plan.environment, passed), sandbox
        )
    else:
        opening = in_place(
            plan.cwd,
            plan.environment,
            passed,
            private,
            plan.sandboxed,
            network=True,
            warn=lambda text: plan.emit(Notice(text)),
        )
    workspace = await stack.enter_async_context(opening)
    await workspace.probe()
    return workspace
