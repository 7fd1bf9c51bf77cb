"""95% intervals. The unit is the case: its repeats are alike, and are averaged first. Pure."""

from collections.abc import Sequence
from math import fsum, sqrt
from typing import NamedTuple

_Z = 1.959964
_SMALL_T = (12.706205, 4.302653, 3.182446, 2.776445)


class Share(NamedTuple):
    """One case's part in a ratio, as the mean of its repeats."""

    part: float
    whole: float
    repeats: int = 1


class Estimate(NamedTuple):
    value: float
    low: float | None
    """None if there are too few cases to say."""
    high: float | None


def rate(shares: Sequence[Share]) -> Estimate:
    """Wilson's interval, at the sample size that the spread between cases is worth (Korn and Graubard)."""
    value, errors = _ratio(shares)
    wholes = [share.whole for share in shares]
    # If each case went all one way, they would be worth this many. That is assumed where no spread is seen.
    size = fsum(wholes) ** 2 / fsum(whole**2 for whole in wholes)
    if (cases := sum(map(bool, wholes))) > 1 and (variance := _variance_of_mean(errors)) > 1e-12:
        worth = value * (1 - value) / variance * (_Z / _t(cases - 1)) ** 2
        size = max(size, min(worth, fsum(share.whole * share.repeats for share in shares)))
    centre = value + _Z**2 / (2 * size)
    reach = _Z * sqrt(max(0, value * (1 - value)) / size + _Z**2 / (4 * size**2))
    low, high = ((centre + sign * reach) / (1 + _Z**2 / size) for sign in (-1, 1))
    return Estimate(value, max(0, min(low, value)), min(1, max(high, value)))


def mean(shares: Sequence[Share]) -> Estimate:
    """Student's interval, for an amount that is never negative."""
    value, errors = _ratio(shares)
    estimate = _student(value, errors)
    return estimate if estimate.low is None else estimate._replace(low=max(0, estimate.low))


def difference(first: Sequence[Share], second: Sequence[Share], of_rates: bool) -> Estimate:
    """The second less the first, paired by case."""
    (before, first_errors), (after, second_errors) = _ratio(first), _ratio(second)
    value, errors = after - before, [b - a for a, b in zip(first_errors, second_errors, strict=True)]
    if not of_rates:
        return _student(value, errors)
    # Agresti and Min add half a case to each way in which a pair can go, so agreement is never certainty.
    size = len(errors) + 2
    centre = value * len(errors) / size
    squares = fsum((value + error) ** 2 for error in errors) + 1
    reach = _t(size - 1) * sqrt((squares / size - centre**2) / size)
    return Estimate(value, max(-1, min(centre - reach, value)), min(1, max(centre + reach, value)))


def _ratio(shares: Sequence[Share]) -> tuple[float, list[float]]:
    """Also how far each case pulls it."""
    whole = fsum(share.whole for share in shares)
    value = fsum(share.part for share in shares) / whole
    return value, [(share.part - value * share.whole) * len(shares) / whole for share in shares]


def _student(value: float, errors: Sequence[float]) -> Estimate:
    if len(errors) < 2:
        return Estimate(value, None, None)
    reach = _t(len(errors) - 1) * sqrt(_variance_of_mean(errors))
    return Estimate(value, value - reach, value + reach)


def _variance_of_mean(errors: Sequence[float]) -> float:
    return fsum(error**2 for error in errors) / (len(errors) * (len(errors) - 1))


def _t(freedom: int) -> float:
    """The 97.5th percentile of Student's t, by Cornish and Fisher's series."""
    if freedom <= len(_SMALL_T):
        return _SMALL_T[freedom - 1]
    return _Z + 2.372271 / freedom + 2.822499 / freedom**2 + 2.555850 / freedom**3 + 1.589534 / freedom**4
