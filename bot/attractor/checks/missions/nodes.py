"""Declares the steps, tools and prompt variables of missions."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from attractor.agent.tool import Arguments
from attractor.checks.proofs.pack import Claim, Pack, Step, WorkTool
from attractor.graph import values

SOURCE = values.one_of("commands", "failure", "plan")

_HERE = "attractor.checks.missions"
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class PlanWork(Arguments):
    """Say how the objective is to be reached, and what decides that it has been. Code tries the script at
    once. A later call replaces an earlier one."""

    title: _Text = Field(
        max_length=72, description="The commit title for the finished work, in the imperative."
    )
    diagnosis: _Text = Field(
        max_length=3_000, description="What is wrong or missing, where, and why this route."
    )
    route: Literal["bug-fix", "test-gen", "refactor", "feature-build", "task-runner", "compose"]
    script: _Text = Field(
        max_length=10_000,
        description="Bash, with -e and pipefail, that exits with 1 now and with 0 once the objective is met. "
        "It runs in the repository's root, without your edits or your /tmp.",
    )
    may_change: list[str] = Field(
        [],
        max_length=20,
        description="Files that are otherwise guarded, and that the work must change: existing tests, any "
        "script that yours runs, and configuration of tests, lint, the build or CI.",
    )


MISSIONS = Pack(
    steps=(
        Step("check.undone", f"{_HERE}.pinning:undone", {"from": SOURCE}),
        Step("check.done", f"{_HERE}.verifying:done", claim=Claim("done", suffices=True)),
    ),
    tools=(WorkTool("plan_work", PlanWork, f"{_HERE}.pinning:plan_work", "run"),),
    # As `work.log`, that param is kept out of the values that a step is told unquoted.
    variables=dict.fromkeys(
        ("mission.done", "mission.red", "mission.given", "work.log"), f"{_HERE}.briefing:briefing"
    ),
)
