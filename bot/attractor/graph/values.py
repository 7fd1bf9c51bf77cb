"""Attribute values. A reader turns the text into a value, or raises ValueError saying what it expected."""

import re
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
Reader = Callable[[str], object]

FIDELITIES = ("full", "truncate", "compact", "summary:low", "summary:medium", "summary:high")

_SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}


class Attributes(dict[str, str]):
    def read(self, name: str, reader: Callable[[str], T], default: T) -> T:
        """The typed value. An empty attribute is an unset one, as in Graphviz."""
        value = self.get(name)
        return reader(value) if value else default


def flag(value: str) -> bool:
    return one_of("true", "false")(value) == "true"


def integer(value: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,15}", value.strip()):
        raise ValueError("a whole number")
    return int(value)


def count(value: str) -> int:
    if not re.fullmatch(r"[0-9]{1,15}", value.strip()):
        raise ValueError("a whole number, 0 or more")
    return int(value)


def share(value: str) -> float:
    if not re.fullmatch(r"([1-9][0-9]?|100)%", value.strip()):
        raise ValueError('a percentage such as "60%"')
    return int(value.strip()[:-1]) / 100


def duration(value: str) -> float:
    """In seconds."""
    found = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]+)?) ?(ms|s|m|h|d|)", value.strip().lower())
    if not found:
        raise ValueError("a duration such as 250ms, 90s, 15m or 2h")
    return float(found[1]) * _SECONDS[found[2]]


def fidelity(value: str) -> str:
    """Empty for an unknown mode, which is only a warning."""
    mode = value.strip().lower()
    return mode if mode in FIDELITIES else ""


def names(value: str) -> list[str]:
    return value.replace(",", " ").split()


def one_of(*choices: str) -> Callable[[str], str]:
    def read(value: str) -> str:
        word = value.strip().lower()
        if word not in choices:
            raise ValueError(f"{', '.join(choices[:-1])} or {choices[-1]}")
        return word

    return read
