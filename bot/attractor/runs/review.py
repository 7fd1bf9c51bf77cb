"""Runs a review of one change. Every door comes through here."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from attractor.agent.tool import Power
from attractor.checks.findings import FindingTools
from attractor.checks.review import ReviewChecks
from attractor.engine.execute import execute
from attractor.engine.nodes import Run
from attractor.llm.model import Model
from attractor.record.budget import Budget, Caps
from attractor.record.events import Listener, Notice, ignore
from attractor.record.journal import VERSION, Begun, Journal
from attractor.record.result import Result
from attractor.record.secrets import Secrets
from attractor.runs.models import ModelFor, Models, unknown_roles
from attractor.runs.pipelines import Pipeline
from attractor.runs.registry import node_types
from attractor.runs.trusted import Trusted
from attractor.workspace.diff import Change
from attractor.workspace.repository import Repository
from attractor.workspace.sandbox import Sandbox, clean_environment
from attractor.workspace.snapshot import snapshot

DEFAULT_CAPS = Caps(usd=2, minutes=15, tokens=2_000_000)


@dataclass(frozen=True)
class ReviewRequest:
    repository: Repository
    change: Change
    description: str
    """What the author says of the change."""
    trusted: Trusted
    environment: Mapping[str, str]
    directory: Path
    """Where the run is kept."""
    model: str | None = None
    may_run_code: bool = True
    sandboxed: bool = True
    replay: Model | None = None
    """Answers in place of every model."""

    @property
    def secrets(self) -> Secrets:
        return Secrets.of(self.environment, self.trusted.settings.env)


async def run_review(request: ReviewRequest, emit: Listener = ignore) -> Result:
    """Raises a fault, before any model is called, for whatever can be known in advance."""
    repository, change, settings = request.repository, request.change, request.trusted.settings
    pipeline = Pipeline.named(settings.pipelines.pull_request, request.trusted.files)
    private = [repository.root, repository.git_directory, request.directory.absolute()]
    powers: tuple[Power, ...] = ("read", "run", "write") if request.may_run_code else ("read",)
    async with AsyncExitStack() as stack:
        model_for = _models(request, pipeline, stack)
        sandbox = Sandbox.on_this_machine(request.environment, private) if request.sandboxed else None
        variables = clean_environment(request.environment, settings.env)
        workspace = await stack.enter_async_context(snapshot(repository, change.head, variables, sandbox))
        checks, findings = ReviewChecks(change, request.description), FindingTools(repository, change)
        types = node_types(workspace, model_for, request.trusted.guidance, powers, checks, findings)
        for warning in (*pipeline.check(types), *unknown_roles(pipeline.graph, settings)):
            emit(Notice(warning))
        await workspace.probe()

        params = {"base": change.base, "head": change.head}
        begun = Begun(
            version=VERSION, pipeline=pipeline.name, params=params, time=datetime.now(UTC).isoformat()
        )
        journal = Journal.create(request.directory, request.secrets, begun)
        pipeline.pin(request.directory, request.secrets)
        budget = Budget(settings.budget.over(DEFAULT_CAPS), journal)
        return await execute(pipeline.graph, Run(journal, budget, emit, types))


def _models(request: ReviewRequest, pipeline: Pipeline, stack: AsyncExitStack) -> ModelFor:
    if replay := request.replay:
        return lambda visit: replay
    models = Models(pipeline.graph, request.trusted.settings, request.model, request.environment)
    stack.push_async_callback(models.close)
    return models
