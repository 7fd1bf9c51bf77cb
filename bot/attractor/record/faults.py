"""Troubles that are no verdict on the work. A fault takes no edge: the run stops and can be resumed."""

import os
import sys
from collections.abc import Iterable
from difflib import get_close_matches


class Fault(Exception):
    """Its message names the cause and the remedy, and is shown to the user as it is."""


class Outage(Fault):
    """A service would not answer one request. Other requests, or a later try, may get through."""


class DiskFull(Fault):
    def __init__(self, said: str) -> None:
        super().__init__(f"The disk is full ({said}). Free some space, and try again.")


class BudgetSpent(Fault):
    """The run reached its cap on money, tokens or time."""


def needs_extra(extra: str) -> str:
    """The end of a sentence that begins with what needs it, and then the remedy."""
    # There, the pip on the path belongs to another environment.
    by_pipx = os.path.exists(f"{sys.prefix}/pipx_metadata.json")  # noqa: PTH110
    install = "pipx install --force" if by_pipx else "pip install"
    return f'needs the `{extra}` extra. In a clone of attractor-bot: {install} ".[{extra}]"'


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, with a leading space; empty if none is near."""
    spelled = {other.lower(): other for other in known}
    nearest = get_close_matches(name.lower(), spelled, n=1)
    return f' Did you mean "{spelled[nearest[0]]}"?' if nearest else ""
