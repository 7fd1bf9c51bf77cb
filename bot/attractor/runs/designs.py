"""Declares the steps for a pipeline that a model writes. They need the registry, so they are no `checks`."""

from pydantic import Field

from attractor.agent.tool import Arguments
from attractor.checks.proofs.pack import Claim, Pack, Step, WorkTool

NAME = r"^[a-z][a-z0-9-]{0,39}$"

_HERE = "attractor.runs.designing"


class ProposePipeline(Arguments):
    """Hand in a whole pipeline. Code checks it when this step ends. A later call replaces an earlier one."""

    name: str = Field(pattern=NAME, description="Such as update-changelog.")
    dot: str = Field(min_length=1, max_length=30_000, description="The DOT text, with its prompts inline.")


DESIGNS = Pack(
    steps=(
        Step("check.pipeline", f"{_HERE}:save", claim=Claim("pipeline", suffices=True)),
        Step("check.composed", f"{_HERE}:admit", {"tools": str}),
        Step("work.composed", f"{_HERE}:run_composed", {"tools": str}),
    ),
    tools=(WorkTool("propose_pipeline", ProposePipeline, f"{_HERE}:propose", ordered=True),),
    variables={"design.text": f"{_HERE}:shown", "design.name": f"{_HERE}:named"},
)
