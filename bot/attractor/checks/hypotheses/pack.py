"""Declares the steps and tools of an investigation."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from attractor.agent.tool import Arguments
from attractor.checks.proofs.pack import Pack, Step, WorkTool
from attractor.record.studies import Likelihood

MOST_CLUES = 6
_HERE = "attractor.checks.hypotheses"
_Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class Offered(Arguments):
    stance: Literal["for", "against"]
    shows: _Sentence = Field(description="What it shows, in one sentence.")
    path: str | None = Field(None, description="For a quote, with line and quote.")
    line: int | None = Field(None, description="Where the quote begins.")
    quote: str | None = Field(None, max_length=4_000)
    command: str | None = Field(
        None,
        max_length=4_000,
        description="In place of a quote, a bash script, run with -e and without your edits or your /tmp.",
    )
    prints: str | None = Field(
        None, max_length=500, description="For a command, a piece of its output, exactly."
    )


class ProposeHypothesis(Arguments):
    """Record a hypothesis. Code checks all its evidence at once, and records nothing unless all holds."""

    statement: _Sentence = Field(description="The cause or the answer, in one or two sentences.")
    likelihood: Likelihood
    evidence: list[Offered] = Field(min_length=1, max_length=MOST_CLUES)


class AddEvidence(Arguments):
    """Add evidence for or against a recorded hypothesis. Code checks it at once."""

    hypothesis: str = Field(description="Its id, such as H1.")
    evidence: list[Offered] = Field(min_length=1, max_length=MOST_CLUES)
    likelihood: Likelihood | None = Field(None, description="Only if this evidence changes it.")


HYPOTHESES = Pack(
    steps=(
        Step("hypotheses.gather", f"{_HERE}.ranking:gathered"),
        Step("check.hypotheses", f"{_HERE}.ranking:conclude"),
    ),
    tools=(
        WorkTool("propose_hypothesis", ProposeHypothesis, f"{_HERE}.recording:propose", "run", ordered=True),
        WorkTool("add_evidence", AddEvidence, f"{_HERE}.recording:add", "run", ordered=True),
    ),
    variables={"hypotheses.recorded": f"{_HERE}.ranking:recorded"},
)
