import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.checks.suites.canary import with_canary
from attractor.checks.suites.go import go_outcomes
from tests.checks.suites.states import states

TEST = 'package p\n\nimport "testing"\n\nfunc TestSum(t *testing.T) {}\n'


def events(*rows):
    return "".join(
        json.dumps({"Action": action, "Package": "m/a", "Test": test, "Output": "".join(output)}) + "\n"
        for action, test, *output in rows
    )


@pytest.mark.skipif(not shutil.which("go"), reason="Go is not installed")
def test_go_runs_the_packages_of_the_chosen_files_and_prints_text(project):
    project.write({"go.mod": "module m\n", "b/b_test.go": f"{TEST}var _ = absent\n", "c/c_test.go": TEST})
    project.write({"a/a_test.go": with_canary("a_test.go", TEST, "qzx")})
    results = project.run(files=["a/a_test.go", "b/b_test.go"])
    assert states(results.cases) == {"m/a::TestSum": "passed", "m/a::Test_qzx": "failed", "m/b": "broken"}
    assert results.cases["m/a::TestSum"].file == "a/a_test.go"
    assert "--- FAIL: Test_qzx" in results.output
    assert '"Action"' not in results.output


@pytest.mark.parametrize(
    "report",
    [
        "# m/a_test [m/a.test]\na_test.go:3:9: undefined: x\nFAIL\tm/a [build failed]\n",
        '{"ImportPath":"m/b","Action":"build-output","Output":"b.go:3:9: undefined: x\\n"}\n'
        '{"Action":"fail","Package":"m/a","FailedBuild":"m/b"}\n',
    ],
    ids=["before 1.24", "in an import"],
)
def test_a_package_that_does_not_compile_is_one_broken_case(report):
    [(package, test, state, message)] = go_outcomes(report)
    assert (package, test, state) == ("m/a", "", "broken")
    assert "undefined: x" in message


def test_a_test_that_takes_its_process_with_it_has_failed():
    report = events(("run", "TestA"), ("output", "TestA", "fatal error: stack overflow\n"), ("fail", ""))
    assert list(go_outcomes(report)) == [("m/a", "TestA", "failed", "fatal error: stack overflow\n")]


@given(st.dictionaries(st.text(min_size=1), st.tuples(st.sampled_from(["pass", "fail", "skip"]), st.text())))
def test_nothing_that_a_go_test_prints_changes_a_result(tests):
    rows = [("run", name) for name in tests] + [("output", name, said) for name, (_, said) in tests.items()]
    report = events(*rows, *((action, name) for name, (action, _) in tests.items()))
    found = {test: state[:4] for _, test, state, _ in go_outcomes(report + '{"Action":"pa')}
    assert found == {name: action for name, (action, _) in tests.items()}
