import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.graph.variables import expand, variables_in

KNOWN = {"goal": "ship", "a.b": "dotted", "empty": "", "sly": r"$goal \1"}


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("Do $goal.", "Do ship."),
        ("${goal}ment ${a.b}", "shipment dotted"),
        ("[$empty]", "[]"),
        ("$sly", r"$goal \1"),
        ("$goals $a.b ${other}", "$goals $a.b ${other}"),
        ("$5 $ ${} ${goal ${goal:-x}", "$5 $ ${} ${goal ${goal:-x}"),
    ],
)
def test_known_names_are_expanded_once_and_the_rest_stays(text, expanded):
    assert expand(text, KNOWN.get) == expanded


@given(st.text("${}ab._ ") | st.text())
def test_any_text_stays_as_written_when_no_name_is_known(text):
    asked = []
    assert expand(text, asked.append) == text
    assert set(asked) == variables_in(text)


@given(st.from_regex(r"[a-z_][a-z0-9_.]{0,8}", fullmatch=True), st.text())
def test_any_value_arrives_unchanged(name, value):
    assert expand(f"<${{{name}}}>", {name: value}.get) == f"<{value}>"
