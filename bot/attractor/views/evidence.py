"""A finding's evidence as plain text."""

from attractor.record.proposals import Finding
from attractor.record.templates import Templates

_templates = Templates(__file__)


def evidence_line(finding: Finding) -> str:
    """Empty if code has confirmed no more than the quote."""
    if all(item.check == "quote" for item in finding.evidence):
        return ""
    return " ".join(_templates.render("mark", finding=finding, bold="").split())
