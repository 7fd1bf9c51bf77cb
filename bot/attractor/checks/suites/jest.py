"""Reads the JSON report of Jest, which Vitest also writes."""

import re
from collections.abc import Iterator

from pydantic import BaseModel, Field, ValidationError

from attractor.checks.suites.results import Case, Named, State, plain

_LISTING = re.compile(r"^[ >]*\d* \|.*\n?", re.M)
_RUNNERS_FRAME = re.compile(r"^ +at .*(node_modules/|node:|<anonymous>\)).*\n?", re.M)
_IN_A_HOOK = re.compile(r"\bat (async )?(_callCircusHook|callSuiteHook)\b")


class _Test(BaseModel):
    groups: list[str] = Field([], alias="ancestorTitles")
    title: str
    status: str
    failures: list[str | None] | None = Field(None, alias="failureMessages")


class _File(BaseModel):
    name: str
    status: str = ""
    message: str = ""
    tests: list[_Test] = Field([], alias="assertionResults")


class _Report(BaseModel):
    files: list[_File] = Field(alias="testResults")


def jest_cases(text: str, root: str) -> Iterator[Named]:
    try:
        # One title with half a surrogate pair would void the whole report.
        report = _Report.model_validate_json(re.sub(r"(?<!\\)\\ud[89a-f][0-9a-f]{2}", "?", text))
    except ValidationError:
        return
    for one in report.files:
        file = one.name.removeprefix(f"{root}/")
        for test in one.tests:
            said = "\n".join(filter(None, test.failures or ()))
            name = " > ".join(filter(None, (file, *test.groups, test.title))).replace(f"{root}/", "")
            yield name, Case(state=_state(test.status, said), message=_message(said), file=file)
        if one.status == "failed" and all(test.status != "failed" for test in one.tests):
            yield file, Case(state="broken", message=_message(one.message), file=file)


def _state(status: str, said: str) -> State:
    if status == "failed":
        return "broken" if _IN_A_HOOK.search(said) else "failed"
    return "passed" if status == "passed" else "skipped"


def _message(said: str) -> str:
    # Vitest 3 leaves this placeholder in the stack of a test that timed out.
    said = plain(said).replace("Error: STACK_TRACE_ERROR", "Error: Test timed out")
    return _RUNNERS_FRAME.sub("", _LISTING.sub("", said))
