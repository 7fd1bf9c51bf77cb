import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.graph.conditions import Clause, parse_condition


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        (" ", []),
        ("outcome=success", [("outcome", "=", "success")]),
        (" a = 1&&context.b != x-y ", [("a", "=", "1"), ("context.b", "!=", "x-y")]),
        ("preferred_label=Fix or retry", [("preferred_label", "=", "Fix or retry")]),
        (r'a="x && \"y\" \\ \d"', [("a", "=", r'x && "y" \ \d')]),
        ('a= && b!=""', [("a", "=", ""), ("b", "!=", "")]),
        ("context.ready", [("context.ready", "!=", "")]),
    ],
)
def test_a_condition_is_clauses_joined_by_and(text, clauses):
    assert parse_condition(text) == tuple(Clause(*clause) for clause in clauses)


@pytest.mark.parametrize(
    ("text", "operator"),
    [
        ("a=1 || a=2", "||"),
        ("a==1", "=="),
        ("a=1 && n>=2", ">="),
        ("a<2", "<"),
        ("a=~x.*", "=~"),
        ("!a", "!"),
        ("a=1 & b=2", "&"),
        ("a contains x", "contains"),
        ("a=1 OR a=2", "OR"),
        ("a=1 and b=2", "and"),
        ('a="x > y" || b=2', "||"),
    ],
)
def test_an_unknown_operator_is_refused_by_name(text, operator):
    with pytest.raises(ValueError, match="is not supported") as raised:
        parse_condition(text)
    assert f'"{operator}"' in str(raised.value)


@pytest.mark.parametrize("text", ["=1", 'a="open', "a b", "a=1=2", "&& a=1"])
def test_a_broken_clause_is_refused_with_the_right_form(text):
    with pytest.raises(ValueError, match=r"is not a clause\. Write KEY=VALUE"):
        parse_condition(text)


KEYS = st.from_regex(r"[a-z_][a-z0-9_.]{0,8}", fullmatch=True)


@given(st.lists(st.builds(Clause, KEYS, st.sampled_from(["=", "!="]), st.text()), max_size=4))
def test_clauses_come_back_from_their_written_form(clauses):
    assert parse_condition(" && ".join(map(str, clauses))) == tuple(clauses)


@given(st.text('ab.=!&|"\\ <~\n') | st.text())
def test_any_text_gives_clauses_or_a_remedy(text):
    try:
        answer = parse_condition(text)
    except ValueError as error:
        answer = str(error)
    if isinstance(answer, str):
        assert answer.endswith("join clauses with &&.")
    else:
        assert parse_condition("&&".join(map(str, answer))) == answer
