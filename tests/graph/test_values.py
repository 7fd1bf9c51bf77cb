import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.graph import values

WANTED = {
    values.flag: "true or false",
    values.integer: "a whole number",
    values.count: "a whole number, 0 or more",
    values.share: 'a percentage such as "60%"',
    values.duration: "a duration such as 250ms, 90s, 15m or 2h",
}


@pytest.mark.parametrize(
    ("reader", "text", "value"),
    [
        (values.flag, " True ", True),
        (values.flag, "false", False),
        (values.integer, "-3", -3),
        (values.count, "0", 0),
        (values.share, "100%", 1),
        (values.duration, "250ms", 0.25),
        (values.duration, "300", 300),
        (values.duration, "1.5 H", 5400),
        (values.fidelity, "Summary:High", "summary:high"),
        (values.fidelity, "most", ""),
        (values.names, "a,b  c,\n", ["a", "b", "c"]),
        (values.one_of("low", "high"), "HIGH", "high"),
    ],
)
def test_a_value_is_read_from_its_text(reader, text, value):
    assert reader(text) == value


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        (values.flag, "yes"),
        (values.integer, "1.5"),
        (values.integer, "9" * 16),
        (values.count, "-1"),
        (values.count, "²"),
        (values.share, "0%"),
        (values.share, "101%"),
        (values.duration, "-1s"),
        (values.duration, "inf"),
        (values.duration, "2 weeks"),
    ],
)
def test_a_wrong_value_is_refused_with_what_was_wanted(reader, text):
    with pytest.raises(ValueError, match=WANTED[reader]):
        reader(text)


def test_an_empty_attribute_is_an_unset_one():
    attributes = values.Attributes(empty="", zero="0")
    assert [attributes.read(name, values.count, 7) for name in ("empty", "absent", "zero")] == [7, 7, 0]


@given(st.integers(0, 10**11), st.sampled_from([("s", 1), ("m", 60), ("h", 3600), ("d", 86400)]))
def test_numbers_come_back_from_their_written_form(number, unit):
    assert values.count(str(number)) == -values.integer(str(-number)) == number
    assert values.duration(f"{number}{unit[0]}") == pytest.approx(number * unit[1])


@given(st.sampled_from(list(WANTED)), st.text("019.-% msh") | st.text())
def test_any_text_gives_a_value_or_what_was_wanted(reader, text):
    try:
        answer = reader(text)
    except ValueError as error:
        answer = str(error)
    assert isinstance(answer, int | float) or answer == WANTED[reader]
