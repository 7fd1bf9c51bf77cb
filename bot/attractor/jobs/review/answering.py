"""Answers maintainers' replies in the bot's threads."""

from dataclasses import replace

from attractor.checks.prose import visible_text
from attractor.github.threads import Said, Threads
from attractor.jobs.job import Report
from attractor.jobs.review.charging import begin_on_account, charge
from attractor.jobs.review.memory import Memory, OurThread
from attractor.jobs.review.notes import AnswerNote
from attractor.jobs.review.setting import Setting
from attractor.record.faults import Fault, Outage
from attractor.record.questions import normal_label
from attractor.views.figures import counted
from attractor.views.review import answer_text

PIPELINE = "review-reply"
_MOST_AT_ONCE = 10
_LAST_REPLIES = 10
_LONGEST_REPLY = 4_000


async def answer_maintainers(setting: Setting) -> Report | None:
    """None if nobody is waiting. Trouble in one thread holds up neither the others nor a review."""
    waiting = [(ours, ours.unanswered) for ours in setting.memory.threads if ours.unanswered]
    report, count = Report("answered", "", ok=True), 0
    failure = None
    for ours, said in waiting[:_MOST_AT_ONCE]:
        if not setting.affordable:
            return replace(report, message="A reply is unanswered, as `review.max_usd` has been reached.")
        try:
            report = await _answer(setting, ours, said, report)
        except Fault as fault:
            message = f"The reply of {said.author} is still unanswered. {fault}"
            failure = replace(report, ending="failed", ok=False, message=message, fault=fault)
            if isinstance(fault, Outage):
                break
        else:
            count += 1
    if failure:
        return replace(failure, unsaid=report.unsaid)
    return replace(report, message=f"Read the replies in {counted(count, 'thread')}.") if count else None


async def _answer(setting: Setting, ours: OurThread, said: Said, report: Report) -> Report:
    memory, threads = setting.memory, Threads(setting.api)
    plan = await setting.plan(
        [memory.known[name] for name in ours.note.ids if name in memory.known], name=PIPELINE
    )
    result = await begin_on_account(
        setting, replace(plan, params={**plan.params, "conversation": _conversation(ours)})
    )
    usd = setting.cost_of(result)
    memory.usd += usd
    setting.spent.append(result.usage)
    if not result.finished:
        await charge(setting, result)
        raise result.fault or Fault(" ".join(stage.notes for stage in result.unfinished) or result.reason)
    withdrawn = tuple(finding.id for finding in result.dropped)
    silent = any(normal_label(stage.label) == "silent" for stage in result.stages) or not result.last_response
    note = AnswerNote(to=said.id, withdrawn=withdrawn, usd=usd)
    body = note.marker + plan.secrets.redact(answer_text(result))
    report = replace(report, result=result)
    if setting.runner.dry_run:
        return report if silent and not withdrawn else replace(report, unsaid=(*report.unsaid, body))
    if silent and not withdrawn:
        ours.note = ours.note.model_copy(update={"heard": said.id, "usd": round(ours.note.usd + usd, 4)})
        await threads.edit(ours.opening, ours.note.marker + ours.opening.body.partition("\n")[2])
        return report
    # The job of a command may have answered while this one worked.
    now = await Memory.read(setting.api, setting.pull)
    if any(one.thread.id == ours.thread.id and one.unanswered for one in now.threads):
        report = replace(report, url=await threads.reply(setting.pull.number, ours.thread, body))
        memory.settle(withdrawn, "withdrawn")
    return report


def _conversation(ours: OurThread) -> str:
    def turn(said: Said) -> str:
        who = "You" if said is ours.opening or AnswerNote.read(said.body) else f"The maintainer {said.author}"
        return f"{who} wrote:\n{visible_text(said.body, _LONGEST_REPLY)}"

    return "\n\n".join(map(turn, [ours.opening, *ours.conversation[-_LAST_REPLIES:]]))
