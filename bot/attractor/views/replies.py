"""The answers to commands that start no work."""

from collections.abc import Mapping

from attractor.views.account import Account, templates


def reply_text(
    kind: str, hint: str = "", link: str = "", account: Account | None = None, bound: Mapping[str, str] = {}
) -> str:
    """`link` leads to the comment that says where the run stands. `bound` are commands for pipelines."""
    return templates.render("reply", kind=kind, hint=hint, link=link, it=account, bound=bound)
