import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.checks.suites.canary import with_canary
from attractor.checks.suites.jest import jest_cases
from tests.checks.suites.states import states

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")

SUMS = """
const { describe, it, beforeEach } = require("node:test");
const assert = require("node:assert");
describe("sums", () => {
  it("passes", () => {});
  it("fails", () => assert.strictEqual(1, 2)); // only in the source
  it.todo("later");
});
describe("unready", () => {
  beforeEach(() => { throw new Error("no server"); });
  it("waits", () => {});
});
"""


@needs_node
def test_nodes_own_runner_reports_every_state_though_a_linter_before_it_would_object(project):
    project.write({"test/a.js": with_canary("a.js", SUMS, "qzx"), "test/b.js": "it("})
    project.write({"node_modules/eslint/bin.js": "process.exit(1)"})
    command = "node node_modules/eslint/bin.js && node --test --test-reporter dot"
    full, selected = project.run(command), project.run(command, ["test/a.js"])
    assert states(selected.cases) == {
        "test/a.js > sums > passes": "passed",
        "test/a.js > sums > fails": "failed",
        "test/a.js > sums > later": "skipped",
        "test/a.js > unready > waits": "broken",
        "test/a.js > qzx > qzx": "failed",
    }
    assert states(full.cases) == states(selected.cases) | {"test/b.js": "broken"}
    message = full.cases["test/a.js > sums > fails"].message
    assert "1 !== 2" in message
    assert "only in the source" not in message


@needs_node
def test_jest_is_told_to_keep_going_and_to_leave_snapshots_alone(project):
    project.write({"node_modules/jest/bin/jest.js": "console.log(process.argv.slice(2).join(' '))"})
    words = project.run("node node_modules/jest/bin/jest.js --bail 1 -u -i", ["-a.test.js"]).output.split()
    assert words[:3] == ["-i", "--ci", "--bail=0"]
    assert words[-1].startswith("/")
    assert words[-1].endswith("/.a.test.js$")


@needs_node
def test_tests_in_jests_own_process_see_only_the_arguments_that_it_was_given(project):
    project.write({"node_modules/jest/bin/jest.js": "setImmediate(() => console.log(process.argv.slice(2)))"})
    assert project.run("node node_modules/jest/bin/jest.js -i").output == "[ '-i' ]"


def report(*files):
    return json.dumps({"numFailedTests": 1, "testResults": files})


def one_test(title, status, *failures):
    return {"ancestorTitles": ["sums"], "title": title, "status": status, "failureMessages": failures}


def test_jests_report_tells_a_failure_from_a_hook_or_a_file_that_broke():
    circus = "\n    at {} (/r/node_modules/jest-circus/build/jestAdapterInit.js:1557:10)"
    tests = [
        one_test(
            "fails", "failed", "Error: \x1b[2mexpect(received)\x1b[22m" + circus.format("_callCircusTest")
        ),
        one_test("waits", "failed", "Error: unready" + circus.format("_callCircusHook")),
        one_test("later \ud83d", "todo"),
    ]
    unloaded = "Cannot find module 'x'\n\n    > 1 | require('x') // source\n        | ^\n"
    cases = dict(
        jest_cases(
            report(
                {"name": "/r/a.test.js", "status": "failed", "assertionResults": tests},
                {"name": "/r/b.test.js", "status": "failed", "message": unloaded, "assertionResults": []},
            ),
            "/r",
        )
    )
    assert [(name, case.state, case.message.strip()) for name, case in cases.items()] == [
        ("a.test.js > sums > fails", "failed", "Error: expect(received)"),
        ("a.test.js > sums > waits", "broken", "Error: unready"),
        ("a.test.js > sums > later ?", "skipped", ""),
        ("b.test.js", "broken", "Cannot find module 'x'"),
    ]


@given(st.text(st.characters(codec="utf-8", max_codepoint=0xFFFF), min_size=1), st.integers(1, 200))
def test_any_title_comes_back_from_jests_report_and_a_cut_one_gives_nothing(title, cut):
    text = report({"name": "/r/a.js", "assertionResults": [one_test(title, "passed")]})
    assert states(jest_cases(text, "/r")) == {f"a.js > sums > {title}": "passed"}
    assert not list(jest_cases(text[:-cut], "/r"))
