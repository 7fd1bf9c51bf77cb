import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.checks.quotes import Misquoted, applicable, locate

FILE = ["def f(x):", "    if x:", "        return 1 / x", "", "    return 0"]


@pytest.mark.parametrize(
    ("line", "quote", "lines"),
    [
        (3, "        return 1 / x\n", range(3, 4)),
        (3, "1 / x", range(3, 4)),
        (1, "\ufeffdef f( [line cut]", range(1, 2)),
        (2, "if x:\r\n\treturn 1 / x\r\n\r\n  return", range(2, 6)),
        (4, "\n    return 0", range(5, 6)),
    ],
)
def test_a_quote_is_found_whatever_its_spacing(line, quote, lines):
    assert locate(FILE, line, quote) == lines


@pytest.mark.parametrize(
    ("line", "quote", "told"),
    [
        (2, "return 1 / x", "begins at line 3"),
        (3, "+        return 1 / x", "the file reads:\n        return 1 / x"),
        (2, "if x:\n    return 0", "not in the file"),
        (99, "nothing", "has 5 lines"),
        (4, " \n", "empty"),
    ],
)
def test_a_wrong_quote_is_answered_with_what_the_file_says(line, quote, told):
    with pytest.raises(Misquoted, match=told):
        locate(FILE, line, quote)


@given(st.lists(st.text("ab \t", max_size=4), max_size=6), st.integers(1, 8), st.text("ab \n", max_size=8))
def test_whatever_is_accepted_really_stands_on_those_lines(lines, line, quote):
    try:
        span = locate(lines, line, quote)
    except Misquoted:
        return
    assert span[-1] <= len(lines)
    assert " ".join(quote.split()) in " ".join(" ".join(lines[span.start - 1 : span[-1]]).split())


@pytest.mark.parametrize(
    ("quote", "suggestion", "offered"),
    [
        ("    return 0", "    return None\n", "    return None"),
        ("return 0", "return None", "    return None"),
        ("return 0", "    a = 1\n    return a", "    a = 1\n    return a"),
    ],
)
def test_a_suggestion_keeps_the_files_indentation(quote, suggestion, offered):
    assert applicable(["    return 0"], quote, suggestion) == offered


@pytest.mark.parametrize(
    ("quote", "suggestion", "told"),
    [
        ("0", "None", "whole lines"),
        ("    return 0", "\nreturn 2", "indentation"),
        ("    return 0", "```py\n    return 2\n```", "fence"),
        ("    return 0", "return None", "indentation"),
        ("return 0", "return 0", "nothing"),
        ("return 0", "a = 1\nreturn a", "indentation"),
    ],
)
def test_a_suggestion_that_could_break_the_file_is_not_offered(quote, suggestion, told):
    with pytest.raises(Misquoted, match=told):
        applicable(["    return 0"], quote, suggestion)
