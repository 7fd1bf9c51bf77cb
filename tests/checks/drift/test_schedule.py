import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.checks.drift.schedule import checked_cron


def field(low, high):
    number = st.integers(low, high)
    span = st.tuples(number, number).map(lambda ends: "{}-{}".format(*sorted(ends)))
    term = st.tuples(st.just("*") | number.map(str) | span, st.sampled_from(["", "/1", "/15"])).map("".join)
    return st.lists(term, min_size=1, max_size=2).map(",".join)


@given(st.tuples(field(0, 59), field(0, 23), field(1, 29), field(1, 12), field(0, 6)))
def test_any_expression_of_numbers_ranges_lists_and_steps_is_taken(fields):
    assert checked_cron("\t ".join(fields)) == " ".join(fields)


def test_names_are_taken_in_any_letter_case():
    assert checked_cron("0 0 * Jan-MAR mon,FRI") == "0 0 * jan-mar mon,fri"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("@daily", "five fields"),
        ("0 0 0 * * *", "five fields"),
        ("60 * * * *", '"60" is no minute'),
        ("* 5-2 * * *", '"5-2" is no hour'),
        ("*/0 * * * *", "no minute"),
        ("1,,2 * * * *", "no minute"),
        ("٣ * * * *", "no minute"),
        ("* * * mon *", "no month"),
        ("* * * * 7", "Write 0 to 6"),
        ("0 0 30 2 *", "no such month has a day 30"),
    ],
)
def test_a_mistake_is_named(text, words):
    with pytest.raises(ValueError, match=words):
        checked_cron(text)
