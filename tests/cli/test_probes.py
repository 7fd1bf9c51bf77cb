import json
import re
from pathlib import Path

import pytest

from tests.checks.probes.suites import CASES, RAN, suite_of

PAGE = (Path(__file__).parents[2] / "docs/probes.md").read_text()
GRAPH, CONTRACT, SUITE, TRACE = re.findall(r"^```(?:dot|json)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def test_the_manual_s_trace_and_suite_give_the_same_verdict_through_a_pipe(attractor):
    extracted = attractor("probes", "extract", "--trace", "-", typed=TRACE)
    for suite in (extracted.stdout, SUITE):
        ran = attractor("probes", "check", "--suite", "-", typed=suite)
        assert (ran.returncode, ran.stdout) == (0, "pass terminal [build]\n1 of 1 probes passed.\n")


def test_the_manual_s_graph_passes_the_structural_check(attractor, project):
    (project / "report.dot").write_text(GRAPH)
    (project / "report.json").write_text(CONTRACT)
    assert attractor("lint", "--strict", "--structure", "report.dot").returncode == 0


def test_a_failure_exits_with_1_and_json_is_one_document(attractor, project):
    suite = json.dumps(suite_of(CASES[0], ("media", {"path": "a\ud800", "expectedWidth": 1})), indent=1)
    (project / "suite.json").write_text(suite, encoding="utf-8-sig", newline="\r\n")
    ran = attractor("probes", "check", "--suite", "suite.json", "--json")
    report = json.loads(ran.stdout)
    assert (ran.returncode, report["passed"], [one["passed"] for one in report["results"]]) == (
        1,
        False,
        [True, False],
    )
    assert report["results"][1]["failures"][0]["kind"] == "missing-observation"


@pytest.mark.parametrize(
    ("file", "said"),
    [("-", "standard input: probes[0].inputs.stdout: write a string"), ("gone", "gone can't be read")],
)
def test_a_suite_that_cannot_be_used_exits_with_1_and_prints_no_verdict(attractor, file, said):
    ran = attractor(
        "probes",
        "check",
        "--suite",
        file,
        "--json",
        typed=json.dumps(suite_of(("terminal", RAN | {"stdout": 1}))),
    )
    assert (ran.returncode, ran.stdout, said in ran.stderr) == (1, "", True)


def test_a_leaked_secret_survives_extraction_and_is_not_printed_in_the_verdict(attractor):
    key = "sk-ant-0123456789abcdefghij"
    seen, wanted = {"path": "log", "content": key}, {"path": "log", "forbiddenSubstrings": [key]}
    trace = {
        "schema_version": 1,
        "observations": {"artifacts": [seen]},
        "expectations": {"artifacts": [wanted]},
    }
    attractor(
        "probes",
        "extract",
        "--trace",
        "-",
        "--output",
        "new/suite.json",
        typed=json.dumps(trace),
        ANTHROPIC_API_KEY=key,
    )
    ran = attractor("probes", "check", "--suite", "new/suite.json", ANTHROPIC_API_KEY=key)
    assert (ran.returncode, "forbidden-substring" in ran.stdout, key in ran.stdout) == (1, True, False)
