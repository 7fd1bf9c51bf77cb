import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.checks.suites.canary import with_canary

JAVA = "package p;\n\npublic class ATest {\n\t@Disabled\n\t@Test\n\tvoid a() {}\n}\nclass Aid {}"


@pytest.mark.parametrize(
    ("path", "text", "added"),
    [
        ("a.py", "class TestA:\n  def test_a(self): ...", "def test_qzx():"),
        ("a.py", "class A(Base):\n  def test_a(self): ...\ndef test_suite(): ...", "self.assertEqual("),
        (
            "a.ts",
            "test('a', () => expect(1).toEqual(1)) // end",
            '\ntest("qzx", function () { expect("qzx").toEqual(',
        ),
        ("a.js", "describe('a', () => it('b', () => expect(1).to.equal(1)))", 'it("qzx", function'),
        ("a.js", "import test from 'ava';\ntest.serial('a', t => {})", 'test("qzx", (t) => { t.is('),
        ("a.js", "const tape = require('tape')\ntape('a', t => {})", 'tape("qzx", (t) => { t.equal('),
        ("a.ts", "for (const title of titles) test(title, check)", '\ntest("qzx"'),
        ("a.js", "test('GET')\nfunction test(verb) { it('works', check) }", '\nit("qzx"'),
        ("ATest.java", JAVA, "class ATest {\n    @Test public void test_qzx()"),
        ("ATest.kt", "class ATest {\n  @Test fun a() {}\n}", "{\n    @Test fun test_qzx()"),
    ],
)
def test_the_added_test_is_of_the_files_own_kind(path, text, added):
    assert added in with_canary(path, text, "qzx")
    assert "canary" not in with_canary(path, text, "qzx").lower()


@pytest.mark.parametrize("path", ["a.py", "a.js", "a_test.go", "a.rs", "A.java", "a.json"])
def test_a_file_without_tests_gets_none(path):
    assert with_canary(path, "class A { x = /a/.test('a') }", "qzx") is None


@given(
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["\t", "  "]),
    st.booleans(),
)
def test_python_still_parses_whatever_its_line_ends_and_indentation(mark, end, indent, ended):
    lines = [
        "class A(TestCase):",
        f"{indent}def test_a(self): ...",
        "if __name__ == '__main__':",
        f"{indent}main()",
    ]
    text = with_canary("a.py", mark + end.join(lines) + end * ended, "qzx")
    *_, added, main = ast.parse(text.encode()).body
    assert (added.body[0].name, type(main)) == ("test_qzx", ast.If)
    assert text.startswith(mark)
    assert "\n" not in text.replace(end, "")
