"""One review for each head commit of a pull request."""

from attractor.github.api import Api, Forbidden
from attractor.github.markers import read_marker
from attractor.github.models import PostedReview, Pull
from attractor.github.pulls import Pulls
from attractor.jobs.job import Report, Runner, skip
from attractor.llm.providers import has_a_key

_DEPENDABOT = "dependabot[bot]"


def not_owed(pull: Pull, has_key: bool, asked: bool = False) -> str | None:
    """The reason, if no review is owed."""
    if pull.state != "open":
        return "the pull request is closed"
    if pull.draft and not asked:
        return "the pull request is a draft"
    if not has_key and pull.from_fork:
        return "the pull request is from a fork, so GitHub gives this job no secrets"
    if not has_key and pull.author == _DEPENDABOT:
        return "the pull request is Dependabot's, and there is no model key among Dependabot's own secrets"
    return None


def _already(pull: Pull, posted: PostedReview) -> Report:
    if (read_marker("review", posted.body) or {}).get("finished") is False:
        message = f"{pull.head[:7]} has its one review, which did not finish. Push a commit to get another."
        return Report("incomplete", message, ok=False)
    return skip(f"{pull.head[:7]} is already reviewed")


async def review(number: int, runner: Runner, asked: str | None = None) -> Report:
    """`asked` is what followed a maintainer's command, which gets a review of a draft too."""
    async with Api.open(runner.access) as api:
        pulls = Pulls(api)
        pull = await pulls.get(number)
        if reason := not_owed(pull, has_a_key(runner.environment), asked is not None):
            return skip(reason)
        if posted := await pulls.our_review(pull):
            return _already(pull, posted)
        if not runner.dry_run:
            try:
                await pulls.check_may_review(pull)
            except Forbidden:
                if pull.from_fork:
                    return skip("the pull request is from a fork, and this job's token may not post a review")
                raise
        # Only now is it worth loading the engine.
        from attractor.jobs.review_run import review_and_publish

        return await review_and_publish(pull, pulls, runner)
