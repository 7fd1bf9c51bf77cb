"""Makes unittest's runner, which Django's is built on, select files and report each test."""

from __future__ import annotations

import os
import re
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from attractor.checks.suites.hooks import attractor_report
else:
    import attractor_report

_STATES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}
_FIXTURES = {"setUp", "asyncSetUp", "tearDown", "asyncTearDown", "_pre_setup"}


def _install() -> None:
    import unittest

    run = unittest.TextTestRunner.run

    def reporting(runner: Any, test: Any) -> Any:
        if attractor_report.VARIABLE not in os.environ:
            return run(runner, test)
        report = attractor_report.Report()
        make = runner._makeResult
        runner.failfast = False
        runner._makeResult = lambda: _watched(make(), report)
        if report.files and type(test) is unittest.TestSuite:
            chosen = [one for one in _flat(test) if _identify(one, report)[1] in ("", *report.files)]
            test = unittest.TestSuite(chosen)
        attractor_report.hide()
        try:
            return run(runner, test)
        finally:
            os.environ[attractor_report.VARIABLE] = report.plan

    unittest.TextTestRunner.run = reporting  # type: ignore[method-assign, assignment]


def _flat(suite: Any) -> list[Any]:
    return [test for one in suite for test in (_flat(one) if type(one) is type(suite) else [one])]


def _watched(result: Any, report: attractor_report.Report) -> Any:
    def watch(method: str) -> None:
        original = getattr(result, method)

        def add(test: Any, *details: Any) -> Any:
            error = details[-1] if details and isinstance(details[-1], tuple) else None
            is_part = hasattr(test, "test_case") or (method == "addSubTest" and error is None)
            if not is_part:
                _record(report, test, _STATES[method], error)
            return original(test, *details)

        setattr(result, method, add)

    for method in _STATES:
        watch(method)
    return result


def _record(report: attractor_report.Report, test: Any, state: str, error: Any) -> None:
    import traceback

    name, file = _identify(test, report)
    if state != "failed" or error is None:
        report.add(name, file, state)
        return
    frames = traceback.extract_tb(error[2])
    places = [
        f"{report.relative(frame.filename)}:{frame.lineno}: in {frame.name}\n"
        for frame in frames
        if report.relative(frame.filename) and not frame.filename.startswith("<")
    ]
    if frames and frames[-1].name == "_execute_child":  # tells a missing program from a missing file
        places.append("subprocess.py: in _execute_child\n")
    stands_in = type(test).__name__ in ("_FailedTest", "_ErrorHolder")
    broken = stands_in or any(frame.name in _FIXTURES for frame in frames)
    message = "".join(places + traceback.format_exception_only(error[0], error[1]))
    report.add(name, file, "broken" if broken else state, message)


def _identify(test: Any, report: attractor_report.Report) -> tuple[str, str]:
    """Its id and its file."""
    if not hasattr(test, "id"):  # a suite of the project's own kind
        return "", ""
    name, module = str(test.id()), type(test).__module__
    if module == "unittest.loader":  # stands in for a module that failed to load, or skipped itself
        file = _find(test._testMethodName, report)
        return file or name, file
    fixture = re.fullmatch(r"\w+ \((.+)\)", name)
    if fixture:
        module = fixture[1] if fixture[1] in sys.modules else fixture[1].rpartition(".")[0]
    file = report.relative(getattr(sys.modules.get(module), "__file__", None) or "/")
    if file and name.startswith(f"{module}."):
        name = f"{file}::{name[len(module) + 1 :].replace('.', '::', 1)}"
    return name, file


def _find(module: str, report: attractor_report.Report) -> str:
    from pathlib import Path

    paths = (Path(directory, f"{module.replace('.', '/')}.py").absolute() for directory in sys.path)
    return next((report.relative(str(path)) for path in paths if path.exists()), "")


def _measure() -> None:
    from importlib import import_module

    import_module("attractor_lines").install(os.environ["ATTRACTOR_ROOT"], os.environ["ATTRACTOR_LINES"])


if attractor_report.VARIABLE in os.environ:
    _install()
if "ATTRACTOR_LINES" in os.environ:
    _measure()
