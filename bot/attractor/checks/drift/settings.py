"""The settings of a drift review."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from attractor.checks.drift.schedule import checked_cron
from attractor.checks.proofs.settings import Globs, Switch, lower
from attractor.record.section import Amount, Section


class DriftSettings(Section):
    documents: Globs = []
    """Globs for the documents to check. By default the docs, examples and guidance, by their usual names."""
    exclude: Globs = []
    """Globs for documents to leave out."""
    references: Globs = []
    """Globs for the documents that the others must agree with, such as a specification."""
    instructions: Annotated[str, Field(max_length=8_000), AfterValidator(str.strip)] = ""
    """What the reviewers should also know."""
    fail_on: Annotated[Literal["high", "medium", "low", "never"], BeforeValidator(lower)] = "never"
    """Fail the job for an open finding of this severity or worse, and for an incomplete review."""
    fix: Switch = False
    """Open a pull request that corrects the documents, without being asked."""
    max_usd: Amount | None = None
    """The most that one drift review may spend. By default what `budget` allows, or else 5."""
    schedule: Annotated[str, AfterValidator(checked_cron)] | None = None
    """When the server starts a drift review, as five cron fields in UTC. A workflow has its own schedule."""
    pipeline: str = "drift-review"
    """The pipeline that the schedule runs."""
