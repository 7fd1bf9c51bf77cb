import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.record.outcome import Outcome, Status
from attractor.record.status_file import read_status, verdict_in, write_status

WORDS = st.text(max_size=12)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("status") | WORDS, inner, max_size=2),
    max_leaves=4,
)
OUTCOMES = st.builds(
    Outcome,
    status=st.sampled_from(Status),
    preferred_label=WORDS,
    suggested_next_ids=st.lists(WORDS, max_size=2).map(tuple),
    context_updates=st.dictionaries(WORDS, VALUES, max_size=2),
    notes=WORDS,
)
PROSE = st.text("ab {}[]:`\n.", max_size=30)


@given(OUTCOMES, PROSE, st.sampled_from(["{}", "```json\n{}\n```", "```\n{}\n```\nThat is all."]))
def test_a_verdict_is_read_back_as_it_was_written_from_a_file_or_a_reply(outcome, prose, frame):
    written = write_status(outcome)
    assert read_status(written.encode()) == outcome
    assert verdict_in(f"{prose}\n{frame.format(written)}") == outcome


@given(st.binary(max_size=30) | VALUES.map(lambda value: json.dumps([value]).encode()))
def test_a_status_file_that_holds_no_verdict_is_a_failure(content):
    assert read_status(content).status is Status.FAIL


@given(PROSE, st.dictionaries(st.sampled_from(["notes", "reason", "context_updates", "x"]), VALUES))
def test_a_failure_that_ends_a_reply_counts_whatever_its_other_fields(prose, fields):
    assert verdict_in(f"{prose}\n{json.dumps(fields | {'status': 'fail'})}").status is Status.FAIL


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ('{"outcome": "FAILED"}', "fail"),
        ('{"status": "error"}', "fail"),
        ('{"status": "needs_work"}', "success"),
        ('{"status": "fail"}\nTwo tests are red.', "fail"),
        ('{"status": "fail", "notes": "One.\nTwo."}', "fail"),
        ('First {"status": "success"}, but then {"status": "retry"}.', "retry"),
        (json.dumps({"status": "fail", "context_updates": {"rows": [{"notes": 1}] * 50}}), "fail"),
        ('{"status": "success"} is what I would say if they passed.', None),
        ('It prints {"status": "fail"} for bad input.', None),
        ('The service answers {"status": "success", "id": 7}', None),
        ('The service answers {"status": "error", "code": 404}', None),
        ('{"job": {"status": "success"}}', None),
        ('{"status": 200}', None),
        ('{"a": ' * 2_000, None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_only_json_that_is_the_models_own_verdict_is_taken_for_one(reply, status):
    verdict = verdict_in(reply)
    assert (verdict and verdict.status) == status


def test_suggested_ids_are_strings_or_whole_numbers():
    content = b'{"outcome": "success", "suggested_next_ids": ["a", 2, true, null, 1.5, []]}'
    assert read_status(content).suggested_next_ids == ("a", "2")
