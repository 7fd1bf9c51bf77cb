"""A pytest plugin that selects files, keeps going after failures, and reports each test."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from attractor.checks.suites.hooks import attractor_report
else:
    import attractor_report


def pytest_configure(config: Any) -> None:
    if attractor_report.VARIABLE not in os.environ:
        return
    report = attractor_report.Report()
    top = str(getattr(config, "rootpath", None) or config.rootdir)
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.option.tbstyle = "short"
    paths = [Path(report.root, file) for file in report.files]
    wanted = [str(path) for path in paths if Path(top) in path.parents and path.exists()]
    # pytest takes brackets in an argument for a test's parameters.
    if wanted and not any("[" in path or "::" in path for path in wanted):
        config.args = wanted
        config.option.pyargs = False
    config.pluginmanager.register(_Hider())
    if not hasattr(config, "workerinput"):  # xdist passes its workers' results on
        config.pluginmanager.register(_Reporter(report, top))


class _Hider:
    def pytest_collection_finish(self) -> None:
        attractor_report.hide()


class _Reporter:
    def __init__(self, report: attractor_report.Report, top: str) -> None:
        self.report, self.top = report, top

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._add(report, "broken" if report.failed else "skipped")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._add(report, "broken" if report.when in ("setup", "teardown") else "failed")
        elif hasattr(report, "context"):  # a subtest, whose test is still to be reported
            return
        elif report.skipped or hasattr(report, "wasxfail"):
            self._add(report, "skipped")
        elif report.passed and report.when == "call":
            self._add(report, "passed")

    def _add(self, report: Any, state: str) -> None:
        path, separator, rest = report.nodeid.partition("::")
        file = self.report.relative(f"{self.top}/{path}")
        name = re.sub(r" at 0x[0-9a-f]+", "", f"{file or path or '.'}{separator}{rest}")
        self.report.add(name, file, state, _message(report) if report.failed else "")


def _message(report: Any) -> str:
    text = str(report.longreprtext)
    if not re.search(r"^E ", text, re.M):
        return text
    trace = "\n".join(re.findall(r"^(?:E .*|\S.*:\d+: .*)$", text, re.M))
    return re.sub(r"^E +(?=assert )", "E   AssertionError: ", trace, count=1, flags=re.M)
