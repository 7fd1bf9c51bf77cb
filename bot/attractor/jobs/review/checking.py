"""The check run that a repository may require, on a pull request and in a merge queue."""

from attractor.checks.review.settings import ReviewSettings, at_least
from attractor.github.api import Api
from attractor.github.checks import Check, report_check
from attractor.github.models import Pull
from attractor.github.pulls import Pulls
from attractor.jobs.job import Report, Runner, skip
from attractor.jobs.review.memory import Memory
from attractor.jobs.review.owing import only_on_request
from attractor.jobs.review.setting import Setting
from attractor.views.figures import counted
from attractor.views.review import check_summary


def check_of(pull: Pull, memory: Memory, settings: ReviewSettings) -> Check | None:
    """What is owed and unread never passes: padding a change would otherwise get it past the check."""
    if (floor := settings.check) is None:
        return None
    last = memory.last
    failing = [one for one in memory.open if at_least(one.severity, floor)]
    summary = check_summary(failing, memory.link, memory.url)
    if failing:
        return Check("failure", f"{counted(len(failing), 'open finding')} at {floor} or above", summary)
    if not last or last.head != pull.head:
        if reason := only_on_request(pull, settings.when, last is not None):
            return Check("neutral", f"{pull.head[:7]} was not reviewed: {reason.replace('`', '')}", summary)
        return Check("failure", f"{pull.head[:7]} has not been reviewed", summary)
    if last.owed or not last.finished:
        return Check("failure", "The review is incomplete", summary)
    return Check("success", f"No open findings at {floor} or above", summary)


async def report_the_check(setting: Setting, commit: str) -> Check | None:
    check = check_of(setting.pull, setting.memory, setting.settings)
    if check and not setting.runner.dry_run:
        await report_check(setting.api, commit, check)
    return check


async def check_in_the_queue(number: int, commit: str, runner: Runner) -> Report:
    """The queue's commit gets the verdict of its pull request, at no cost in tokens."""
    async with Api.open(runner.access) as api:
        pull = await Pulls(api).get(number)
        setting = await Setting.of(runner, api, pull, await Memory.read(api, pull), may_spend=False)
        if check := await report_the_check(setting, commit):
            return Report("checked", f"{check.title}.", ok=True)
    return skip("`review.check` is not set")
