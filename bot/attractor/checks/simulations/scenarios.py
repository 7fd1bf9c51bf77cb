"""Reads the variables of a scenario, and compares its figures with the baseline's. Pure."""

import math
from collections.abc import Iterable

from attractor.record.faults import did_you_mean
from attractor.record.studies import Scenario, Simulation

Changes = dict[str, int | float]

_STANDARD_ERRORS = 3
_ROUNDING = 1e-9


def number(value: float) -> int | float:
    """A model can count with a whole number only if it is an int."""
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def read_changes(text: str, names: Iterable[str]) -> Changes:
    """Raises ValueError with the remedy."""
    changes, known = Changes(), list(names)
    for pair in "=".join(map(str.strip, text.split("="))).replace(",", " ").split():
        name, _, written = pair.lower().partition("=")
        try:
            value = float(written)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f'"{pair[:80]}" is not NAME=NUMBER. The variables are {", ".join(known)}.')
        if name not in known:
            hint = did_you_mean(name, known) or f" The variables are {', '.join(known)}."
            raise ValueError(f'There is no variable "{name[:80]}".{hint}')
        if name in changes:
            raise ValueError(f'"{name}" is set twice. To compare two values, put ";" between them.')
        changes[name] = number(value)
    return changes


def compared(scenario: Scenario, baseline: Scenario, study: Simulation) -> Scenario:
    """An output has moved if its mean has, by three standard errors. One that repeats a variable has not."""
    usual = {variable.name: variable.value for variable in study.variables}
    echoes = {(usual[name], value) for name, value in scenario.changes.items()}
    moved = []
    for name, new in scenario.figures.items():
        old = baseline.figures[name]
        noise = _STANDARD_ERRORS * math.hypot(old.deviation, new.deviation) / math.sqrt(study.runs)
        alike = math.isclose(old.mean, new.mean, rel_tol=_ROUNDING, abs_tol=noise)
        if not alike and (old.mean, new.mean) not in echoes:
            moved.append(name)
    return scenario.model_copy(update={"moved": tuple(moved)})
