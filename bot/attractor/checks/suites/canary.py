"""Adds a test that always fails. A run that doesn't report it as failing can't be believed."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from attractor.checks.suites.layout import SCRIPTS

Addition = tuple[int, str]
"""Where in the text, and what."""

_PYTHON_TEST = re.compile(r"^([ \t]*)(?:async +)?def +test", re.M)
_PYTHON_SUBCLASS = re.compile(r"^class +\w+\((?!\)|object\))", re.M)
_PYTHON_MAIN = re.compile(r"^if +__name__ *== *['\"]__main__['\"] *:", re.M)
_SCRIPT_TEST = re.compile(
    r"(?<![\w.$])((?:t\.|tap\.)?test|it|specify|tape)(?:\.\w+)*(?:\(|(?<=each)`)\s*(['\"`])?"
)
_SCRIPT_ASSERTION = re.compile(
    r"(?<![\w.])(?:(?P<call>assert\.(?:deep)?(?:[sS]trict)?[eE]qual)\("
    r"|expect\(.{0,200}\)(?P<matcher>\.to(?:Be|Equal|StrictEqual|(?:\.deep)?\.equal|\.eql))\()"
)
_JVM_TEST = re.compile(r"@(?:[\w.]+\.)?(?:Parameterized|Repeated)?Test\b|\bpublic void test\w*\(\)")
_JVM_CLASS = re.compile(r"^(?:@?\w+ +)*class +\w++[^{]{0,1000}+\{", re.M)


def with_canary(path: str, text: str, name: str) -> str | None:
    """None if the file is of an unknown kind, or defines no tests."""
    write = _WRITERS.get(PurePosixPath(path).suffix)
    mark, body = ("\ufeff", text[1:]) if text.startswith("\ufeff") else ("", text)
    addition = write(body, name) if write else None
    if addition is None:
        return None
    at, test = addition
    return mark + body[:at] + f"\n{test}\n".replace("\n", "\r\n" if "\r\n" in body else "\n") + body[at:]


def _python(text: str, name: str) -> Addition | None:
    """Of the same kind as the file's tests, so that the same part of the runner judges it."""
    tests = list(_PYTHON_TEST.finditer(text))
    if not tests:
        return None
    at = next((found.start() for found in _PYTHON_MAIN.finditer(text, tests[-1].end())), len(text))
    in_subclass = _PYTHON_SUBCLASS.search(text) and any(test[1] for test in tests)
    if not in_subclass or ("pytest" in text and "TestCase" not in text):
        return at, f'\ndef test_{name}():\n    assert "{name}" == ""\n'
    return at, (
        f"import unittest as _{name}\n\n\nclass Test{name.title()}(_{name}.TestCase):\n"
        f'    def test_{name}(self):\n        self.assertEqual("{name}", "")\n'
    )


def _script(text: str, name: str) -> Addition | None:
    # A file that calls `it` may have a function of its own named `test`.
    calls = _SCRIPT_TEST.finditer(text)
    found = min(calls, key=lambda call: (not call[2], call[1] != "it"), default=None)
    if found is None:
        return None
    if library := re.search(r"""(?:from |require\()['"](ava|tape|tap)['"]""", text):
        body = f't.is("{name}", String());' if library[1] == "ava" else f't.equal("{name}", ""); t.end();'
        return len(text), f'{found[1]}("{name}", (t) => {{ {body} }});'
    used = _SCRIPT_ASSERTION.search(text)
    if used is None:
        body = f'throw new Error("{name}");'
    else:
        body = f'{used["call"]}("{name}", "");' if used["call"] else f'expect("{name}"){used["matcher"]}("");'
    test = f'{found[1]}("{name}", function () {{ {body} }});'
    # Mocha runs a test that is outside any group before all others.
    grouped = re.search(r"^describe\(", text, re.M)
    return len(text), f'describe("{name}", function () {{ {test} }});' if grouped else test


def _go(text: str, name: str) -> Addition | None:
    found = re.search(r"^func Test\w*\(\w+ (\*(?:\w+\.)?T)\)", text, re.M)
    return (len(text), f'func Test_{name}(t {found[1]}) {{\n\tt.Errorf("{name}")\n}}') if found else None


def _rust(text: str, name: str) -> Addition | None:
    found = re.search(r"#\[(\w+::)*(rs)?test(_case)?\b", text)
    return (len(text), f'#[test]\nfn test_{name}() {{\n    assert_eq!("{name}", "");\n}}') if found else None


def _jvm(method: str) -> Callable[[str, str], Addition | None]:
    def write(text: str, name: str) -> Addition | None:
        test = _JVM_TEST.search(text)
        classes = list(_JVM_CLASS.finditer(text, 0, test.start())) if test else []
        if not test or not classes:
            return None
        annotation = test[0] if test[0].startswith("@") else ""
        if re.search("Parameterized|Repeated", annotation):
            annotation = "@org.junit.jupiter.api.Test"
        return classes[-1].end(), f"    {annotation} {method.replace('NAME', name)}"

    return write


_WRITERS = dict.fromkeys(SCRIPTS, _script) | {
    ".py": _python,
    ".go": _go,
    ".rs": _rust,
    ".java": _jvm('public void test_NAME() { throw new AssertionError("NAME"); }'),
    ".kt": _jvm('fun test_NAME() { throw AssertionError("NAME") }'),
}
