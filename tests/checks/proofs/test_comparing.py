import pytest

from attractor.checks.proofs.comparing import cases_of, not_green, not_red, suspects
from attractor.checks.suites.results import Case, Results
from attractor.record.work import Expected

FILE = "tests/test_mean.py"
TEST = Expected(path=FILE, name="test_mean")


def results(exit_code=1, **cases):
    """Each case is a state, or the message of a failure."""
    states = ("passed", "failed", "skipped", "broken")
    made = {
        f"{FILE}::{name}": Case(state=said if said in states else "failed", message=said, file=FILE)
        for name, said in cases.items()
    }
    return Results(command="test", exit_code=exit_code, cases=made, output="")


def test_a_test_named_like_its_file_does_not_stand_for_the_whole_file():
    found = cases_of(TEST, results(test_mean="failed", test_mean_of_none="passed", test_top="passed"))
    assert list(found) == [f"{FILE}::test_mean"]


@pytest.mark.parametrize(
    ("message", "request_text"),
    [
        ("AssertionError: 1 != 1.5", ""),
        ("AssertionError: '404: not found' != 'ok'", ""),
        ("ImportError: cannot import name 'mean'", "It raises ImportError."),
        ("ModuleNotFoundError: No module named 'stats.fast'", "I get: No module named 'stats.fast'"),
        (
            f"{FILE}:3: in test_mean\nstats.py:2: in mean\nNameError: name 'vales' is not defined",
            "It crashes.",
        ),
    ],
)
def test_a_failure_of_the_product_is_red(message, request_text):
    assert not_red(TEST, results(test_mean=message), request_text, feature=False) is None


@pytest.mark.parametrize(
    "message",
    [
        "SyntaxError: invalid syntax",
        "AssertionError: sh: 1: jq: not found",
        "AssertionError: bash: line 1: jq: command not found",
        "ModuleNotFoundError: No module named 'numpy'",
        f"{FILE}:3: in test_mean\nNameError: name 'stat' is not defined",
        "tests/conftest.py:3: in sample\nNameError: name 'stat' is not defined",
        "Error: spawnSync jq ENOENT",
    ],
)
def test_a_mistake_or_a_missing_tool_is_no_red(message):
    assert "a mistake or a missing tool" in not_red(TEST, results(test_mean=message), "It's wrong.", False)


@pytest.mark.parametrize(
    ("seen", "words"),
    [
        (results(test_mean="passed"), "test_mean passes."),
        (results(test_mean="skipped"), "test_mean is skipped."),
        (results(test_other="failed"), "was not reported"),
        (results(test_mean="broken"), "could not be loaded"),
        (results(None, test_mean="1 != 1.5"), "did not finish"),
        (results(test_mean="TypeError: too many arguments"), 'but not with "1 != 1.5"'),
    ],
)
def test_only_a_failure_for_the_stated_reason_is_red(seen, words):
    assert words in not_red(TEST.model_copy(update={"fails_with": "1 != 1.5"}), seen, "", feature=False)


@pytest.mark.parametrize(("second", "is_green"), [("passed", True), ("skipped", False), (None, False)])
def test_every_parameter_that_ran_at_the_base_must_pass(second, is_green):
    at_base = {"test_mean": {f"{FILE}::test_mean[1]": "passed", f"{FILE}::test_mean[2]": "failed"}}
    now = {"test_mean[1]": "passed"} | ({"test_mean[2]": second} if second else {})
    assert any(not_green([TEST], at_base, results(**now))) != is_green


def test_what_passed_and_now_does_not_and_what_newly_fails_are_suspects():
    before = results(a="passed", b="passed", c="passed", d="failed", e="passed")
    after = results(a="failed", b="skipped", d="failed", e="passed", f="failed")
    assert suspects(before, after, None) == [f"{FILE}::{name}" for name in "abcf"]


def test_a_test_is_missed_only_if_its_file_was_run():
    before, after = results(a="passed"), results()
    assert (suspects(before, after, [FILE]), suspects(before, after, ["other.py"])) == ([f"{FILE}::a"], [])
