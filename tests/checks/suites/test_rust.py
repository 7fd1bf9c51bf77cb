import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.checks.suites.canary import with_canary
from attractor.checks.suites.rust import cargo_cases
from tests.checks.suites.states import states

RUNNING = "     Running tests/it.rs (target/debug/deps/it-0a1b)\n\nrunning 2 tests\n"


@pytest.mark.skipif(not shutil.which("cargo"), reason="Rust is not installed")
def test_cargo_keeps_going_and_tells_apart_tests_of_the_same_name_in_two_packages(project):
    project.write({"Cargo.toml": '[workspace]\nmembers = ["a", "b"]\n'})
    for name in "ab":
        project.write({f"{name}/Cargo.toml": f'[package]\nname = "{name}"\nversion = "0.1.0"\n'})
        project.write({f"{name}/tests/it.rs": with_canary("it.rs", "#[test]\nfn sum() {}", "qzx")})
    results = project.run()
    assert states(results.cases) == {
        f"{name}/tests/it.rs::{test}": state
        for name in "ab"
        for test, state in [("sum", "passed"), ("test_qzx", "failed")]
    }
    assert "left == right" in results.cases["b/tests/it.rs::test_qzx"].message
    project.write({"a/tests/new.rs": "fn f() { absent() }"})
    results = project.run(files=["a/tests/new.rs"])
    assert states(results.cases) == {"a/tests/new.rs": "broken"}
    assert '"reason"' not in results.output


def test_a_doc_tests_id_has_no_line_number():
    report = "   Doc-tests m\n\nrunning 1 test\ntest src/lib.rs - f (line 12) ... ok\n\ntest result: ok.\n"
    assert states(cargo_cases(report, "/r")) == {"m doc-tests::src/lib.rs - f": "passed"}


def test_a_test_program_that_crashes_is_broken():
    report = f"{RUNNING}test a ... ok\nfatal runtime error: stack overflow\nerror: test failed, to rerun\n"
    assert states(cargo_cases(report, "/r")) == {"tests/it.rs::a": "passed", "tests/it.rs": "broken"}


@given(st.lists(st.text() | st.sampled_from(["test a ... ok", "test c ... ok", "failures:"])))
def test_nothing_that_a_failing_rust_test_prints_changes_a_result(lines):
    report = f"{RUNNING}test a ... FAILED\ntest b ... ignored, slow\n\nfailures:\n\n---- a stdout ----\n"
    report += "\n".join([*lines, "", "failures:", "    a", "", "test result: FAILED."])
    assert states(cargo_cases(report, "/r")) == {"tests/it.rs::a": "failed", "tests/it.rs::b": "skipped"}
