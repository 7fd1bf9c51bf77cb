from hypothesis import given
from hypothesis import strategies as st

from attractor.checks.review.fingerprints import Lines

CODE = ["def a():", "    one()", "    return None", "", "def b():", "    two()", "    return None"]


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=20), st.integers(0, 5), st.data())
def test_lines_are_found_where_they_have_moved_to(text, added, data):
    first = data.draw(st.integers(1, len(text)))
    span = range(first, data.draw(st.integers(first, len(text))) + 1)
    moved = Lines([*["new"] * added, *(f"  {line}" for line in text)])
    found = moved.find(Lines(text).fingerprint(span), span.start + added)
    assert [line.strip() for line in moved.text[found.start - 1 : found.stop - 1]] == text[
        first - 1 : span[-1]
    ]


def test_another_copy_of_a_line_is_not_taken_for_the_one_that_was_fixed():
    fingerprint = Lines(CODE).fingerprint(range(3, 4))
    assert Lines([*CODE[:2], "    return 1", *CODE[3:]]).find(fingerprint, 3) is None
    assert Lines([*CODE[4:], *CODE[:4]]).find(fingerprint, 3) == range(6, 7)
