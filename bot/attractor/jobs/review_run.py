"""Runs a review that is owed, and posts it once."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from attractor.github.api import NoAnswer, Rejected
from attractor.github.models import DraftReview, PostedReview, Pull
from attractor.github.pulls import Pulls
from attractor.jobs.job import Report, Runner
from attractor.jobs.review_draft import draft_review, review_text
from attractor.llm.providers import adapter_of, find_endpoint
from attractor.record.entries import Choices
from attractor.record.faults import BudgetSpent, Fault
from attractor.record.outcome import Status
from attractor.record.result import Result
from attractor.runs.launch import begin
from attractor.runs.plan import Plan
from attractor.runs.review import review_plan, reviewing
from attractor.runs.trusted import Trusted
from attractor.views.figures import counted, headline
from attractor.workspace.origin import Origin, tracking_ref
from attractor.workspace.repository import Repository

_PAUSES = (1, 5, 15)


async def review_and_publish(pull: Pull, pulls: Pulls, runner: Runner) -> Report:
    plan = await _plan(pull, runner)
    result = await begin(plan)
    text = review_text(result, pull, plan.secrets)
    gaps = "".join(f" {stage.node} did not finish." for stage in result.unfinished)
    if result.coverage and result.coverage.unread:
        gaps += f" {counted(len(result.coverage.unread), 'file')} went unread."
    report = Report(
        "reviewed" if result.complete else "incomplete",
        f"{headline(result)} in {pull.head[:7]}.{gaps} {'' if result.complete else result.reason}".strip(),
        result.finished,
        text.summary(),
        result,
    )
    if not _worth_posting(result):
        return replace(report, ending="failed", ok=False, message=f"No review was posted. {_cause(result)}")
    draft = draft_review(text, plan.subject.change)
    if runner.dry_run:
        return replace(report, unposted=draft)
    try:
        now = await pulls.get(pull.number)
        if now.head != pull.head or now.state != "open":
            return replace(
                report,
                ending="skipped",
                ok=True,
                message="Nothing was posted: the pull request has moved on.",
            )
        try:
            posted = await _post_once(pull, pulls, draft)
        except Rejected:
            if not draft.comments:
                raise
            # GitHub's diff can differ from git's, and it doesn't say which anchor it refused.
            posted = await _post_once(pull, pulls, draft_review(text, None))
    except Fault as fault:
        return replace(
            report, ending="failed", ok=False, message=f"{fault} The review is in the job's summary."
        )
    return replace(report, url=posted.url)


async def _plan(pull: Pull, runner: Runner) -> Plan:
    repository = await Repository.open(runner.checkout, runner.environment)
    origin = await Origin.of(repository, runner.access.token)
    fetching = origin.fetch_change(pull.base_branch, pull.head, also=pull.default_branch)
    base, _ = await asyncio.gather(fetching, _load_the_likely_sdk(runner))
    trusted = await Trusted.at(repository, tracking_ref(pull.default_branch))
    plan = review_plan(repository, trusted, runner.environment, runner.runs)
    plan = replace(plan, choices=Choices(may_run_code=not pull.from_fork, foreign=True), emit=runner.emit)
    return await reviewing(plan, repository, base, pull.head, f"{pull.title}\n\n{pull.body or ''}")


async def _load_the_likely_sdk(runner: Runner) -> None:
    """While git waits for the network. The settings, which may name another model, are not here yet."""
    await asyncio.sleep(0.001)  # git starts first
    with suppress(Fault):
        adapter_of(find_endpoint(runner.environment.get("ATTRACTOR_MODEL", "").strip(), runner.environment))


def _worth_posting(result: Result) -> bool:
    """A posted review settles its commit. One in which no model got anywhere must leave it owed."""
    progress = any(stage.usage.tokens and stage.status and stage.status.passed for stage in result.stages)
    return (
        progress
        or result.status is Status.SUCCESS
        or bool(result.findings)
        or (isinstance(result.fault, BudgetSpent) and result.usage.output > 0)
    )


def _cause(result: Result) -> str:
    if result.fault or not result.unfinished:
        return result.reason
    return " ".join(f"{stage.node} failed: {stage.notes}" for stage in result.unfinished)


async def _post_once(pull: Pull, pulls: Pulls, draft: DraftReview) -> PostedReview:
    pauses = list(_PAUSES)
    # GitHub can store a review and still answer 502, so look before each try.
    while not (posted := await pulls.our_review(pull)):
        try:
            return await pulls.post_review(pull, draft)
        except NoAnswer:
            if not pauses:
                raise
            await asyncio.sleep(pauses.pop(0))
    return posted
