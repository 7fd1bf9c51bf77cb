"""The settings of the playbook and of `learn`."""

from typing import Annotated

from pydantic import AfterValidator, Field

from attractor.checks.drift.schedule import checked_cron
from attractor.record.section import Amount, Section


class PlaybookSettings(Section):
    max_tokens: Annotated[int, Field(ge=0, le=20_000)] = 1_000
    """The most that lessons may add to one step's conversation. With 0, none is loaded."""
    days: Annotated[int, Field(gt=0, le=365)] = 30
    """`learn` reads the issues and pull requests that were active within this many days."""
    max_requests: Annotated[int, Field(ge=10, le=5_000)] = 300
    """The most requests to GitHub that `learn` makes to gather signals."""
    cases: str | None = None
    """A directory of cases from `attractor eval build`. A change that scores worse on them isn't proposed."""
    cases_usd: Amount = 5
    """The most that scoring one change on those cases may spend."""
    schedule: Annotated[str, AfterValidator(checked_cron)] | None = None
    """When the server runs `learn`, as five cron fields in UTC. A workflow has its own schedule."""
