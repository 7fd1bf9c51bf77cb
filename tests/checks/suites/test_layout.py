import pytest

from attractor.checks.suites.layout import (
    configures_tests,
    inner_tests,
    is_runnable,
    is_test,
    may_configure,
    nearby,
)

RUNNABLE = """tests/test_a.py app/tests.py test/res.send.js src/a.spec.tsx a_test.go tests/it.rs
    src/test/java/ATest.java"""
SUPPORT = """conftest.py tests/__init__.py tests/aid.py test/support/env.js tests/fixtures/test_a.py
    x/testdata/a.go src/__snapshots__/a.js.snap tests/common/mod.rs src/test/java/Aid.java"""
PRODUCT = "src/click/testing.py contest.py lib/latest.js src/lib.rs src/main/java/test/TestKit.java"


@pytest.mark.parametrize("path", f"{RUNNABLE} {SUPPORT} {PRODUCT}".split())
def test_tests_and_their_support_are_told_from_the_product(path):
    assert (is_test(path), is_runnable(path)) == (path not in PRODUCT.split(), path in RUNNABLE.split())


@pytest.mark.parametrize(
    ("pattern", "matched"),
    [
        ("checks/", True),
        ("*.sh", True),
        ("a/**/*.sh", True),
        ("a/*.sh", False),
        ("/checks", False),
        ("b", False),
    ],
)
def test_patterns_replace_the_conventions(pattern, matched):
    assert is_test("a/checks/b.sh", [pattern]) == matched
    assert not is_test("tests/test_a.py", [pattern])


@pytest.mark.parametrize(
    "path",
    [
        "a/conftest.py",
        "x.pth",
        "pytest.py",
        "src/unittest/__init__.py",
        "vitest.config.mts",
        ".mvn/jvm.config",
    ],
)
def test_some_new_files_always_configure_tests(path):
    assert may_configure(path)
    assert configures_tests(path, None, "")


@pytest.mark.parametrize(
    ("path", "before", "after", "configures"),
    [
        ("pyproject.toml", "[project]\nversion='1'", "[project]\nversion='2'", False),
        ("pyproject.toml", None, "[tool.pytest.ini_options]\naddopts='-k a'", True),
        ("pyproject.toml", "", "[", True),
        ("setup.cfg", "[metadata]", "[metadata]\nname=a", False),
        ("setup.cfg", "", "[tool:pytest]\naddopts=-x", True),
        ("package.json", '{"scripts": {"docs": "a"}}', '{"scripts": {"docs": "b"}}', False),
        (
            "package.json",
            '{"scripts": {"test": "npm run u", "u": "a"}}',
            '{"scripts": {"test": "npm run u"}}',
            True,
        ),
        ("Cargo.toml", "[lib]", "[lib]\ndoctest=false", True),
        ("src/_pytest/main.py", "a", "b", False),
        ("src/a.py", "a", "b", False),
    ],
)
def test_a_mixed_file_configures_tests_only_where_it_speaks_of_them(path, before, after, configures):
    assert configures_tests(path, before, after) == configures


def test_nearby_tests_share_a_name_or_a_directory_with_the_change():
    tests = ["tests/test_other.py", "tests/net/test_dns.py", "tests/test_urls.py", "tests/urls.json"]
    assert nearby(["src/net/url.py"], tests) == ["tests/test_urls.py", "tests/net/test_dns.py"]
    assert nearby(["src/net/url.py"], tests, most=1) == ["tests/test_urls.py"]


def test_tests_inside_a_rust_file_are_its_examples_and_its_test_module():
    text = "/// A.\n/// assert!(add());\nfn add() {}\n#[cfg(test)]\nmod tests {\n    fn one() {}\n}\n"
    assert inner_tests("src/lib.rs", text) == ["/// assert!(add());", "mod tests {", "fn one() {}", "}"]
    around = f"#[cfg(test)]\nuse std::fs;\n{text}fn later() {{}}\n"
    assert inner_tests("src/lib.rs", around) == inner_tests("src/lib.rs", text)
    assert inner_tests("lib.go", text) == []
