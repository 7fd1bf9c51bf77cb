"""Reads reports that have one JSON object on each line."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from attractor.checks.suites.results import Case, Named

Record = TypeVar("Record", bound=BaseModel)


class _Hooked(Case):
    id: str


def records(text: str, model: type[Record]) -> Iterator[Record]:
    for line in text.split("\n"):
        with suppress(ValidationError):
            yield model.model_validate_json(line)


def hooked_cases(reports: Iterable[str]) -> Iterator[Named]:
    """From what our own hooks write."""
    for report in reports:
        for record in records(report, _Hooked):
            yield record.id, Case(state=record.state, message=record.message, file=record.file)
