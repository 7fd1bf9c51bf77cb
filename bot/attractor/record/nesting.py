"""Tells YAML that would be slow to read, before it is read."""

from itertools import accumulate

_MOST_OPEN = 50


def too_deep(text: str) -> bool:
    """The YAML scanner takes quadratic time over brackets that stay open."""
    steps = ((character in "[{") - (character in "]}") for character in text)
    return max(accumulate(steps, lambda depth, step: max(depth + step, 0), initial=0)) > _MOST_OPEN
