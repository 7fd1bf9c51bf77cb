"""A pull request's failed checks, as the params of a run."""

from attractor.checks.prose import without_invisible
from attractor.checks.suites.results import plain
from attractor.github.api import Forbidden
from attractor.github.failures import failed_checks, log_of
from attractor.github.models import CheckRun, Pull
from attractor.jobs.lane.setting import Setting

_MOST_LOGS = 5
_LONGEST_LOG = 20_000
_LONGEST_SUMMARY = 500


async def failures_of(pull: Pull, setting: Setting) -> list[CheckRun]:
    own = {"Attractor", setting.runner.environment.get("GITHUB_WORKFLOW", "Attractor")}
    try:
        return await failed_checks(setting.api, pull.head, own)
    except Forbidden as refusal:
        remedy = "The GitHub token can't read the checks. Give the job `checks: read` and `actions: read`."
        raise Forbidden(remedy, refusal.status, refusal.said) from None


async def failure_params(failed: list[CheckRun], setting: Setting) -> dict[str, str]:
    """Whatever code ran in CI has written the logs, so they are only ever quoted."""
    first = failed[:_MOST_LOGS]

    def clean(text: str) -> str:
        return setting.secrets.redact(without_invisible(plain(text)))

    said = (clean(f"{one.name}: {one.summary or one.conclusion}")[:_LONGEST_SUMMARY] for one in first)
    logs = [clean(await log_of(setting.api, check))[-_LONGEST_LOG:] for check in first]
    # Without the log of one, what fails here may be its failure, though no other log shows it.
    return {"checks": "\n".join(said), "log": "\n\n".join(logs) if all(logs) else ""}
