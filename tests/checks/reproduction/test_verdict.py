from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.checks.reproduction.outputs import EXCERPT, Seen, excerpt, without_places
from attractor.checks.reproduction.verdict import SETTLING, Claim, judge
from attractor.record.evidence import Evidence, reproduction_in

CLAIM = Claim("python t.py", "wrong total")
PASSED, WRONG, SLOW = Seen(0, ""), Seen(1, "wrong total: 3"), Seen(None, "wrong total: 3")
MISSING = Seen(1, "ModuleNotFoundError: No module named 'left'")
OF_IMPORT = replace(CLAIM, symptom="No module named 'left'")


@pytest.mark.parametrize(
    ("claim", "heads", "bases", "verdict"),
    [
        (CLAIM, [WRONG], [PASSED], "reproduced"),
        (CLAIM, [WRONG], [MISSING], "reproduced"),
        (CLAIM, [WRONG], [WRONG], "there_before"),
        (CLAIM, [WRONG], [Seen(1, "wrong total: 4")], "base_unclear"),
        (replace(CLAIM, in_a_new_file=True), [WRONG], [WRONG], "base_unclear"),
        (replace(CLAIM, symptom="a.py:9"), [Seen(1, "a.py:9: no")], [Seen(1, "a.py:7: no")], "base_unclear"),
        (CLAIM, [WRONG], [SLOW], "base_unknown"),
        (CLAIM, [WRONG], [Seen(2, "make: no rule", built=False)], "base_unknown"),
        (CLAIM, [SLOW], [PASSED], "too_slow"),
        (CLAIM, [Seen(0, "wrong total")], [PASSED], "passes"),
        (CLAIM, [Seen(1, f"{MISSING.output}\nwrong total")], [PASSED], "broken"),
        (CLAIM, [WRONG, PASSED], [PASSED], "flaky"),
        (CLAIM, [WRONG, WRONG], [PASSED, WRONG], "flaky"),
        (CLAIM, [WRONG, WRONG], [PASSED, MISSING], "flaky"),
        (OF_IMPORT, [MISSING], [PASSED], "reproduced"),
        (OF_IMPORT, [MISSING], [MISSING], "broken"),
        (replace(OF_IMPORT, changes_dependencies=True), [MISSING], [PASSED], "broken"),
    ],
)
def test_each_pair_of_results_has_its_verdict(claim, heads, bases, verdict):
    assert judge(claim, heads, bases, None) == verdict


@pytest.mark.parametrize(
    ("head", "base", "alike"),
    [
        ("=== 1 failed in 0.12s ===", "==== 1 failed in 10.50s ====", True),
        (
            "--- FAIL: TestSum (0.00s)\n sum_test.go:9: no",
            "--- FAIL: TestSum (0.31s)\n sum_test.go:12: no",
            True,
        ),
        ("<Cart at 0x7f3a2c00> in /tmp/tmpab12/x", "<Cart at 0x7f99aa10> in /tmp/tmpzz/x", True),
        ("thread 't' (14) panicked at src/lib.rs:4:9:", "thread 't' (17) panicked at src/lib.rs:7:9:", True),
        ("    at sum (lib.js:3:9)\n    at helper (lib.js:9:1)", "    at sum (lib.js:5:2)", True),
        ("at least 3 were due", "at least 4 were due", False),
        ("E   assert 3 == 5", "E   assert 4 == 5", False),
        ("timeout is 30s", "timeout is 60s", False),
        ("host is example.org:80", "host is example.org:443", False),
    ],
)
def test_only_what_always_varies_is_left_out_of_a_comparison(head, base, alike):
    heads, bases = ([Seen(1, f"wrong total\n{text}")] for text in (head, base))
    assert judge(CLAIM, heads, bases, None) == ("there_before" if alike else "base_unclear")


def test_a_time_in_the_symptom_is_the_result_and_is_compared():
    heads, bases = ([Seen(1, f"wrong total: {text}")] for text in ("00:01:00", "00:02:00"))
    assert judge(CLAIM, heads, bases, None) == "base_unclear"


RESULTS = st.builds(
    Seen, st.sampled_from([0, 1, 127, None]), st.sampled_from(["", WRONG.output, MISSING.output]) | st.text()
)


@given(st.lists(RESULTS, min_size=1, max_size=3), st.lists(RESULTS, min_size=1, max_size=3), RESULTS)
def test_a_mark_needs_the_symptom_in_every_run_at_the_head_and_in_none_at_the_base(heads, bases, spoiled):
    verdict = judge(CLAIM, heads, bases, spoiled)
    if verdict in SETTLING:
        assert all(head.exit_code and CLAIM.symptom in head.output for head in heads)
        assert {CLAIM.shown_by(base) for base in bases} == {verdict == "there_before"}
        assert None not in {base.exit_code for base in bases}


@given(st.integers(0, 5_000), st.integers(0, 5_000))
def test_an_excerpt_is_short_and_holds_the_symptom(before, after):
    part = excerpt(f"{'.' * before}wrong total{'.' * after}", "wrong total")
    assert "wrong total" in part
    assert len(part) <= EXCERPT + 6


def test_the_machines_paths_are_taken_out_and_the_projects_own_stay():
    text = "file:///ci/app/a.js /ci/app/b.py /ci/app /ci/apple /home/me/x /opt/py/lib/python3.11/os.py /v1/a"
    assert without_places(text, ["/ci/app"], ["/home/me"]) == (
        "a.js b.py . /ci/apple …/x …/lib/python3.11/os.py /v1/a"
    )


@pytest.mark.parametrize(
    ("stored", "reproduced"),
    [
        ('{"check":"quote","tree":"a1"}', False),
        ('{"check":"suggestion","tree":"a1","vetting":{"passed":["syntax","lint"]}}', False),
        (
            '{"check":"script","tree":"a1","reproduction":{"script":"t","symptom":"bad","head_output":"bad",'
            '"base_tree":"b2","base_passed":true,"base_output":""}}',
            True,
        ),
    ],
)
def test_stored_evidence_opens_whole(stored, reproduced):
    opened = Evidence.model_validate_json(stored)
    assert opened.model_dump_json(exclude_unset=True) == stored
    assert bool(reproduction_in([opened])) == reproduced
