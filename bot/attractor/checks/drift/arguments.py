"""What a reader gives when it reports drift."""

from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints

from attractor.agent.tool import Arguments
from attractor.checks.proofs.settings import lower
from attractor.record.proposals import Severity

_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class ReportDrift(Arguments):
    """Report one false statement in a document. Code checks at once that both quotes are at their lines."""

    path: str = Field(description="The document.")
    line: int = Field(ge=1)
    quote: str = Field(description="The line or lines that are wrong.")
    against_path: str = Field(description="The code or reference that contradicts them.")
    against_line: int = Field(1, ge=1)
    against_quote: str = Field("", description="Leave out only if against_path itself doesn't exist.")
    severity: Annotated[Severity, BeforeValidator(lower)]
    title: _Words = Field(description="What is wrong, in one short line.")
    body: _Words = Field(description="What is true instead, and so what the document should say.")
