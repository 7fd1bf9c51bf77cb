"""Troubles that are no verdict on the work. A fault takes no edge: the run stops and can be resumed."""

from collections.abc import Iterable
from difflib import get_close_matches


class Fault(Exception):
    """Its message names the cause and the remedy, and is shown to the user as it is."""


class Outage(Fault):
    """A service would not answer one request. Other requests, or a later try, may get through."""


class BudgetSpent(Fault):
    """The run reached its cap on money, tokens or time."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, with a leading space; empty if none is near."""
    spelled = {other.lower(): other for other in known}
    nearest = get_close_matches(name.lower(), spelled, n=1)
    return f' Did you mean "{spelled[nearest[0]]}"?' if nearest else ""
