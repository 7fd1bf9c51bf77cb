"""Runs a review that is owed, and posts it once."""

import asyncio
from dataclasses import replace

from attractor.checks.review.settling import Settlement
from attractor.checks.review.skipping import is_unreadable
from attractor.github.api import NoAnswer, Rejected
from attractor.github.pulls import Pulls
from attractor.jobs.job import Report
from attractor.jobs.recovering import recovered
from attractor.jobs.review.charging import begin_on_account, charge
from attractor.jobs.review.draft import draft_review, review_text
from attractor.jobs.review.memory import Memory
from attractor.jobs.review.notes import MOST_STALLS, ReviewNote
from attractor.jobs.review.owing import Request
from attractor.jobs.review.setting import Setting
from attractor.record.faults import Fault, Outage
from attractor.record.outcome import Status
from attractor.record.result import Result
from attractor.runs.plan import Plan
from attractor.views.figures import counted, headline

_PAUSES = (1, 5, 15)


async def review_and_publish(setting: Setting, request: Request) -> Report:
    memory = setting.memory
    last = None if request.everything else await setting.last_reviewed()
    plan = await setting.plan(list(memory.known.values()), last, may_run=request.may_run)
    plan = replace(plan, params={**plan.params, "reviews": str(len(memory.notes))})
    earlier = setting.runner.recovered and await recovered(plan, "base", "head", "reviews")
    result = earlier or await begin_on_account(setting, plan)
    setting.spent.append(result.usage)
    report = await _publish(setting, plan, result)
    # The server tries again after an outage, and then posts this same run.
    if not (report.url or (setting.runner.name and isinstance(report.fault, Outage))):
        await charge(setting, result)
    return report


async def _publish(setting: Setting, plan: Plan, result: Result) -> Report:
    pull, memory = setting.pull, setting.memory
    text = review_text(setting, plan, result, Settlement.of(result, plan.subject.scope))
    gaps = "".join(
        f" {node} did not finish." for node in dict.fromkeys(one.node for one in result.unfinished)
    )
    if result.coverage and result.coverage.unread:
        gaps += f" {counted(len(result.coverage.unread), 'file')} went unread."
    report = Report(
        "reviewed" if result.complete else "incomplete",
        f"{headline(result)} in {pull.head[:7]}.{gaps} {'' if result.complete else result.reason}".strip(),
        result.finished,
        text.summary(),
        result,
        findings=text.settlement.standing,
    )
    if not _worth_posting(result):
        near = " This pull request is near its cap, `review.max_usd`." if text.cap_usd else ""
        message = f"No review was posted. {_cause(result)}{near}"
        return replace(report, ending="failed", ok=False, message=message)
    if setting.runner.dry_run:
        note = _note(setting, plan, result, text.settlement)
        return replace(report, unposted=draft_review(text, note, plan.subject.change))
    try:
        now = await Pulls(setting.api).get(pull.number)
        if now.head != pull.head or now.state != "open":
            message = "Nothing was posted: the pull request has moved on."
            return replace(report, ending="skipped", ok=True, message=message)
        await _post_once(setting, plan, result)
    except Fault as fault:
        message = f"{fault} The review is in {setting.runner.elsewhere}."
        return replace(report, ending="failed", ok=False, message=message, fault=fault)
    return replace(report, url=memory.url)


def _worth_posting(result: Result) -> bool:
    """A posted review settles its commit. One in which no model got anywhere must leave it owed."""
    progress = any(stage.usage.tokens and stage.status and stage.status.passed for stage in result.stages)
    return (
        progress
        or result.status is Status.SUCCESS
        or any(not finding.earlier for finding in result.findings)
        or (result.out_of_budget and result.usage.output > 0)
    )


def _cause(result: Result) -> str:
    if result.fault or not result.unfinished:
        return result.reason
    return " ".join(f"{stage.node} failed: {stage.notes}" for stage in result.unfinished)


def _note(setting: Setting, plan: Plan, result: Result, settlement: Settlement) -> ReviewNote:
    # A pipeline that doesn't say what it read leaves nothing to go on from.
    base = setting.base if result.coverage else None
    note = ReviewNote(
        head=setting.pull.head,
        finished=result.finished,
        base=base,
        usd=setting.cost_of(result),
        capped=not setting.affordable and bool(result.owed),
        stalls=min(plan.subject.scope.stalls + result.stalled, MOST_STALLS) if result.owed else 0,
        unreadable=sum(
            is_unreadable(file, plan.subject.scope) for file in plan.subject.change.files.values()
        ),
    )
    return note.owing(result.owed).knowing(settlement.to_remember)


async def _post_once(setting: Setting, plan: Plan, result: Result) -> None:
    pull, memory, pulls = setting.pull, setting.memory, Pulls(setting.api)
    pauses, anchored = list(_PAUSES), True
    while True:
        # GitHub can store a review and still answer 502, and a command's job may be at work too.
        now = Memory.of(await pulls.our_reviews(pull))
        meanwhile = now.notes[len(memory.notes) :]
        if any(note.head == pull.head and note.base in (None, setting.base) for note in meanwhile):
            url = now.url
            break
        others = [one for note in meanwhile for one in note.findings]
        settlement = Settlement.of(result, plan.subject.scope, others)
        note, text = _note(setting, plan, result, settlement), review_text(setting, plan, result, settlement)
        draft = draft_review(text, note, plan.subject.change if anchored else None)
        try:
            url = (await pulls.post_review(pull, draft)).url
            meanwhile.append(note)
            break
        except NoAnswer:
            if not pauses:
                raise
            await asyncio.sleep(pauses.pop(0))
        except Rejected:
            if not draft.comments:
                raise
            # GitHub's diff can differ from git's, and it doesn't say which anchor it refused.
            anchored = False
    for note in meanwhile:
        memory.add(note, url)
