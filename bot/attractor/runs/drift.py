"""The inputs of a drift review."""

from dataclasses import replace

from attractor.checks.subject import Subject
from attractor.runs.plan import Plan
from attractor.runs.trusted import named_commit
from attractor.workspace.diff import Change
from attractor.workspace.origin import fetch_contents
from attractor.workspace.repository import Repository

USUAL_USD = 5


async def reviewing_documents(plan: Plan) -> Plan:
    """As of the param `head`, by default HEAD. `since` or `memory` narrows it to what is at risk."""
    repository = await Repository.open(plan.cwd, plan.environment)
    head, settings = await named_commit(repository, plan.params.get("head", "HEAD")), plan.trusted.settings
    params = {**plan.params, "base": head, "head": head}
    if named := params.get("since"):
        since = await named_commit(repository, named)
        params["since"] = await repository.merge_base(since, head) or since
    await fetch_contents(repository.git, head)
    usual = None if settings.budget.usd or settings.budget.tokens else USUAL_USD
    chosen = {"review": True, "max_usd": plan.choices.max_usd or settings.drift.max_usd or usual}
    # The survey compares with the last commit itself, since that may be gone or too far behind.
    subject = Subject((repository, await Change.between(repository, head, head)), drift=settings.drift)
    return replace(plan, params=params, choices=plan.choices.model_copy(update=chosen), subject=subject)
