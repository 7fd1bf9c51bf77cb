"""Reads reports that have one JSON object on each line."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from attractor.checks.suites.results import Case, Named

Record = TypeVar("Record", bound=BaseModel)


class _Hooked(Case):
    id: str


def record(line: str, model: type[Record]) -> Record | None:
    try:
        return model.model_validate_json(line) if line.startswith("{") else None
    except ValidationError:
        return None


def records(text: str, model: type[Record]) -> Iterator[Record]:
    return filter(None, (record(line, model) for line in text.split("\n")))


def hooked_cases(reports: Iterable[str]) -> Iterator[Named]:
    """From what our own hooks write."""
    for report in reports:
        for one in records(report, _Hooked):
            yield one.id, Case(state=one.state, message=one.message, file=one.file)
