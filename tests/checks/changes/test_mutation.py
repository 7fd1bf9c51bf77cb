import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attractor.checks.changes.mutation import mutants, spread
from attractor.checks.changes.source import code_of
from attractor.runs.sample import SAMPLE


def planted(path, text):
    return {mutant.new.strip() for mutant in mutants(path, text, range(1, 99))}


@pytest.mark.parametrize(
    ("path", "line", "faults"),
    [
        ("a.py", "if a < b:  # not c == 1", {"if a >= b:  # not c == 1", "if not (a < b):  # not c == 1"}),
        ("a.py", 'return "1 + 1"\r', {"return None"}),
        ("a.py", "raise Bad(x)", {"pass"}),
        ("a.py", "return f(", set()),
        ("a.py", "logger.info(a + 1)", set()),
        ("a.py", "while a < 3:", set()),
        (
            "a.ts",
            "const a: List<B> = /1 + 1/.test(`${c} && d`) || e;",
            {"const a: List<B> = /1 + 1/.test(`${c} && d`) && e;"},
        ),
        ("a.js", "if (a) {", {"if (!((a))) {"}),
        ("a.js", "return a; // b", {"return undefined; // b"}),
        ("a.go", "return x, err", {"return x, nil"}),
        ("a.rs", "let a: &'a B<'a> = c - '1';", {"let a: &'a B<'a> = c + '1';"}),
    ],
)
def test_faults_are_planted_in_code_and_not_in_comments_or_strings(path, line, faults):
    assert planted(path, f"{line}\n") == faults


def test_each_fault_in_real_python_parses_and_is_another_program():
    text = (SAMPLE / "repository/orders/store.py").read_text() + 'X = 1, """\na == b\n"""\n'
    found = list(mutants("store.py", text, range(99)))
    assert found
    assert all(ast.dump(ast.parse(one.planted_in(text))) != ast.dump(ast.parse(text)) for one in found)


def test_each_line_gets_a_fault_before_any_gets_two():
    found = list(mutants("a.py", "a = 1 + 2 + 3\nb = 4\n", {1, 2}))
    assert {one.line for one in spread(found)[:2]} == {1, 2}
    assert spread(found) == spread(found[::-1])


PIECES = [*"\"'`\\/*#(){}\n\r 1", '"""', "return ", "if ", " == ", " is ", " not ", "in", ":", "a", ";"]


@settings(derandomize=True, max_examples=200)
@given(st.sampled_from(["a.py", "a.js", "a.go"]), st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_keeps_its_shape_and_a_fault_changes_one_line(path, text):
    assert list(map(len, code_of(path, text))) == list(map(len, text.split("\n")))
    for mutant in mutants(path, text, range(99)):
        lines = zip(text.split("\n"), mutant.planted_in(text).split("\n"), strict=True)
        assert [number for number, (old, new) in enumerate(lines, 1) if old != new] == [mutant.line]
