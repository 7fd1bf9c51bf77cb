"""SWE-bench's instances, as issue cases, and its predictions."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter

from attractor.evaluation.cases import Case, Hash, IssueCase, Name, checked, parsed, read_text, validated
from attractor.record.faults import Fault


def _listed(value: object) -> object:
    """The published data sets hold these lists as JSON text."""
    return json.loads(value or "[]") if isinstance(value, str) else value


class _Instance(BaseModel):
    instance_id: Name
    base_commit: Hash
    problem_statement: str
    patch: Annotated[str, Field(min_length=1)]
    test_patch: str
    FAIL_TO_PASS: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()


def read_instances(file: Path) -> list[Case]:
    shape = TypeAdapter(_Instance)
    instances = [validated(row, shape, place) for place, row in _rows(file)]
    if not instances:
        raise Fault(f"{file} holds no instance. Give a JSON list of them, or one on each line.")
    cases: list[Case] = [
        IssueCase(
            id=one.instance_id,
            base=one.base_commit,
            task=one.problem_statement,
            patches=tuple(filter(None, (one.patch, one.test_patch))),
            fail_to_pass=one.FAIL_TO_PASS,
        )
        for one in instances
    ]
    return checked(cases, file)


def _rows(file: Path) -> Iterator[tuple[str, object]]:
    text = read_text(file)
    if text.lstrip().startswith("["):
        for number, row in enumerate(parsed(text, str(file)), 1):
            yield f"Instance {number} of {file}", row
        return
    with suppress(Fault):
        yield str(file), parsed(text, str(file))
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"{file}:{number}", parsed(line, f"{file}:{number}")


def predictions(patches: Mapping[str, str], model: str) -> str:
    rows = (
        {"instance_id": case, "model_name_or_path": model, "model_patch": patch}
        for case, patch in patches.items()
    )
    return "".join(f"{json.dumps(row)}\n" for row in rows)
