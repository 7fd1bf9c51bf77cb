from hypothesis import given
from hypothesis import strategies as st

from attractor.checks.suites.results import merged
from attractor.checks.suites.tap import tap_cases
from tests.checks.suites.states import states

NESTED = """TAP version 14
# Subtest: test/a.js
    # Subtest: sums
        ok 1 - adds \\#1
        not ok 2 - carries
          ---
          diff: |
            ok 9 - no test
          source: |
            t.equal(1, 2) // only in the source
          ...
        not ok 3 - later # TODO
        1..3
    not ok 1 - sums # time=3.1ms
    1..1
not ok 1 - test/a.js # time=80ms
1..1
"""
TAPE = """TAP version 13
# adds
ok 1 should be strictly equal
# carries
not ok 2 should be strictly equal
ok 3 should be strictly equal
# SKIP later

1..3
# tests 3
"""
AVA = """TAP version 13
not ok 1 - /r/test/b.js:2
  ---
    name: SyntaxError
  ...
not ok 2 - test/b.js exited with a non-zero exit code: 1
ok 3 - a > adds
"""


def test_subtests_are_named_after_their_groups_which_are_no_cases_themselves():
    cases = dict(tap_cases(NESTED))
    assert states(cases) == {
        "test/a.js > sums > adds #1": "passed",
        "test/a.js > sums > carries": "failed",
        "test/a.js > sums > later": "skipped",
    }
    assert cases["test/a.js > sums > carries"].message == "diff: |\n  ok 9 - no test"


def test_tapes_assertions_add_up_to_the_test_that_made_them():
    assert states(merged(tap_cases(TAPE))) == {"adds": "passed", "carries": "failed", "later": "skipped"}


def test_a_file_that_ava_cannot_load_is_one_broken_case():
    assert states(tap_cases(AVA)) == {"test/b.js": "broken", "a > adds": "passed"}


def test_output_that_merely_says_ok_is_not_tap():
    assert not list(tap_cases("ok then\n"))


@given(st.lists(st.sampled_from((NESTED + TAPE + AVA).splitlines()) | st.text()))
def test_lines_of_tap_in_any_order_can_be_read(lines):
    assert len(list(tap_cases("\n".join(lines)))) <= len(lines)


@given(st.dictionaries(st.from_regex(r"[a-z][a-z0-9 ]*[a-z]", fullmatch=True), st.booleans()))
def test_each_point_of_flat_tap_is_a_case(tests):
    lines = [f"{'' if ok else 'not '}ok {n} - {name}" for n, (name, ok) in enumerate(tests.items(), 1)]
    found = states(tap_cases("\r\n".join([f"1..{len(tests)}", *lines])))
    assert found == {name: "passed" if ok else "failed" for name, ok in tests.items()}
