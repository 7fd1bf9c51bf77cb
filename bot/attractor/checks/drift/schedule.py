"""Checks a cron expression, in the form that GitHub's workflows take. Pure."""

import re
from calendar import monthrange
from typing import NamedTuple

_TERM = re.compile(r"(?:\*|(?P<first>\w{1,3})(?:-(?P<last>\w{1,3}))?)(?:/(?P<step>\d{1,3}))?", re.ASCII)
_EXAMPLE = 'such as "17 5 * * 1" for Mondays at 05:17 UTC.'
_LEAP_YEAR = 2028


class _Field(NamedTuple):
    name: str
    values: range
    words: str = ""

    def read(self, text: str) -> set[int]:
        return {value for term in text.split(",") for value in self._term(term)}

    def _term(self, term: str) -> range:
        if found := _TERM.fullmatch(term):
            first = self._value(found["first"]) if found["first"] else self.values[0]
            open_ended = found["step"] or not found["first"]
            last = self._value(found["last"]) if found["last"] else self.values[-1] if open_ended else first
            step = int(found["step"] or 1)
            if first in self.values and last in self.values and first <= last and step:
                return range(first, last + 1, step)
        raise ValueError(
            f'"{term}" is no {self.name}. Write {self.values[0]} to {self.values[-1]}, *, a rising range, '
            "a list or a step such as */2."
        )

    def _value(self, word: str) -> int:
        names = dict(zip(self.words.split(), self.values, strict=False))
        return int(word) if word.isdecimal() else names.get(word, -1)


_FIELDS = (
    _Field("minute", range(60)),
    _Field("hour", range(24)),
    _Field("day of the month", range(1, 32)),
    _Field("month", range(1, 13), "jan feb mar apr may jun jul aug sep oct nov dec"),
    _Field("day of the week", range(7), "sun mon tue wed thu fri sat"),
)


def checked_cron(text: str) -> str:
    """In lower case, with single spaces. Raises a ValueError that says what is wrong."""
    parts = text.lower().split()
    if len(parts) != len(_FIELDS):
        raise ValueError(f"write five fields (minute, hour, day, month, weekday), {_EXAMPLE}")
    _, _, days, months, _ = (field.read(part) for field, part in zip(_FIELDS, parts, strict=True))
    if all(min(days) > monthrange(_LEAP_YEAR, month)[1] for month in months):
        raise ValueError(f"no such month has a day {min(days)}. Write a date that comes, {_EXAMPLE}")
    return " ".join(parts)
