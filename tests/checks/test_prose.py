import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.checks.prose import visible_text


@pytest.mark.parametrize(
    "hidden",
    [
        "<!-- a\nb -->",
        "![a](b.png)",
        '<IMG alt="a" src=b>',
        "\n[//]: # (a)",
        "\u200b\u202e\U000e0041\ufe01",
        "<!-- a",
    ],
)
def test_what_a_maintainer_would_not_see_is_left_out(hidden):
    assert visible_text(f"Café, 日本 and `a[0]`.\r\n{hidden}") == "Café, 日本 and `a[0]`."


@given(
    st.lists(st.sampled_from(["<!--", "-->", "![", "]", "(", ")", "<img", ">", "\n", "\u200b", "a"])).map(
        "".join
    )
)
def test_nothing_is_ever_added(text):
    remaining = iter(text)
    assert all(character in remaining for character in visible_text(text))


@pytest.mark.parametrize(
    "text",
    [
        "Fix `<!--` in templates.\n\nBREAKING -->",
        "Use vec![0; n] and `![a](b)`",
        "[Note]: it is meant",
        "a <!-- b",
    ],
)
def test_what_a_maintainer_does_see_is_kept(text):
    assert visible_text(text) == text
