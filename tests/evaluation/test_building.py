import json

import pytest

from attractor.evaluation.cases import read_cases
from attractor.evaluation.tasks import says_something, task_from
from tests.evaluation.histories import HASTY, LAST, RANK_TESTS, History, Trials
from tests.lanes import BUGGY, FIXED, STRONG, TEST_FILE, Script, act, done_means
from tests.repositories import commit, git


def test_a_fix_with_its_test_is_an_issue_case_that_holds_no_code(history):
    case = history.case("issue", history.mean)
    assert (case.base, case.task) == (history.new_code, "A mean loses its fraction")
    assert [name.endswith("test_fraction") for name in case.fail_to_pass] == [True]
    assert "len(values)" not in "".join(file.read_text() for file in history.cases.iterdir())
    assert {one.id: one for one in read_cases(history.cases)} == history.built.cases


def test_the_commit_that_brought_a_bug_in_is_a_review_case_with_its_lines(history):
    reviews = {case.head: case.bugs for case in history.built.cases.values() if case.kind == "review"}
    assert {head: [(bug.fix, bug.lines, bug.evidence) for bug in bugs] for head, bugs in reviews.items()} == {
        history.new_code: [(history.mean, {"stats.py": (2,)}, "new_code")],
        history.regression: [(history.rank, {"rank.py": (16,)}, "regression")],
    }


def test_a_feature_whose_test_needs_a_new_name_is_passed_over(history):
    [rejection] = history.built.rejected
    assert (rejection.candidate, "`mean`" in rejection.reason, rejection.setup) == (
        history.new_code,
        True,
        False,
    )


@pytest.mark.campaign
def test_blame_is_overruled_where_the_test_shows_that_the_bug_is_older(tmp_path):
    history = History(tmp_path)
    commit(history.root, {"rank.py": HASTY, "tests/test_rank.py": None}, "Don't sort, again")
    commit(history.root, {"rank.py": HASTY.replace("list(", "tuple(")}, "Use a tuple")
    commit(history.root, {"rank.py": LAST, "tests/test_rank.py": RANK_TESTS.format("it", [3, 1])}, "Fix last")
    built = history.build(commits=1)
    assert [case.kind for case in built.cases.values()] == ["issue"]
    assert "another commit" in built.rejected[0].reason


@pytest.mark.campaign
@pytest.mark.parametrize(
    ("files", "message", "said"),
    [
        ({"README.md": "Hello"}, "Greet", "none of 1 commit changes both code and tests"),
        ({"stats.py": f"{FIXED}\n", TEST_FILE: f"{STRONG}\n"}, "Tidy up", "No test fails without the fix"),
        ({"stats.py": f"{FIXED}\n", TEST_FILE: f"{STRONG}\n"}, "Fix #12", "doesn't say what was wrong"),
        (
            {"stats.py": f"{FIXED}\n", TEST_FILE: f"{STRONG}\n", ".github/attractor.yml": "setup: exit 7"},
            "Tidy up",
            "Set-up failed: The `setup` command exited with 7",
        ),
    ],
)
def test_a_history_with_no_usable_case_is_reported_as_that(tmp_path, models, files, message, said):
    history = History(tmp_path)
    commit(history.root, files, message)
    ran = Trials(history, models, tmp_path).attractor(
        "build", "--out", tmp_path / "out", "--commits", 1, "--json"
    )
    assert (ran.returncode, json.loads(ran.stdout)["cases"]) == (1, [])
    assert ("There is no usable case" in ran.stderr, said in ran.stderr) == (True, True)


@pytest.mark.campaign
def test_a_candidate_that_is_passed_over_does_not_count_towards_the_limit(tmp_path, models):
    history = History(tmp_path)
    commit(history.root, {"stats.py": f"{FIXED}\n", TEST_FILE: f"{STRONG}\n"}, "Tidy up")
    ran = Trials(history, models, tmp_path).attractor(
        "build", "--out", tmp_path / "out", "--limit", 1, "--json"
    )
    assert [case["fix"] for case in json.loads(ran.stdout)["cases"] if case["kind"] == "issue"] == [
        history.rank
    ]


@pytest.mark.campaign
def test_a_fix_that_brings_the_first_test_is_a_case_that_a_shipped_pipeline_can_resolve(tmp_path, models):
    history = History(tmp_path)
    commit(history.root, {"stats.py": BUGGY} | dict.fromkeys(git(history.root, "ls-files", "tests").split()))
    fix = commit(
        history.root, {"stats.py": FIXED, "tests/__init__.py": "", TEST_FILE: STRONG}, "Fix the mean"
    )
    case = history.build(commits=1).cases[f"issue-{fix[:10]}"]
    models.script = Script(write_test=act({"tests/__init__.py": "", TEST_FILE: STRONG}, done_means()))
    [attempt] = Trials(history, models, tmp_path).run("bug-fix", [case])
    assert (attempt.status, attempt.resolved, attempt.claimed) == ("scored", True, True), attempt.reason


def test_a_second_build_keeps_the_cases_and_lists_each_with_its_kind(trials, history):
    before = git(history.root, "status", "--porcelain", "--ignored"), git(history.root, "for-each-ref")
    ran = trials.attractor("build", "--out", history.cases, "--limit", 2, "--json")
    kinds = [case["kind"] for case in json.loads(ran.stdout)["cases"]]
    assert (ran.returncode, kinds) == (0, ["issue", "issue", "review", "review"])
    assert before == (
        git(history.root, "status", "--porcelain", "--ignored"),
        git(history.root, "for-each-ref"),
    )


@pytest.mark.parametrize(
    ("message", "task"),
    [
        (
            "Fix the mean\r\n\r\nIt is floored.\r\n\r\nSigned-off-by: octocat",
            "Fix the mean\n\nIt is floored.",
        ),
        ("Fix the mean\n\nIt is floored. Use true\ndivision.\n\nMore.", "Fix the mean\n\nIt is floored."),
        ("Fix the mean\n\nThis patch divides.", "Fix the mean"),
        ("Fix the mean\n\nFixes #3: it is floored.", "Fix the mean\n\nFixes #3: it is floored."),
        ("`mean` needs `) / len(`, not `) // len(`", "`mean` needs […], not `) // len(`"),
        ("Mean: return sum(values) / len(values)", "Mean: […]"),
        ("Broken by 1a2b3c4d, see https://example.invalid/1", "Broken by […], see […]"),
        ("Fix the mean\n\n```diff\n-a\n+b\n```\nIt is floored.", "Fix the mean\n\n[…]\nIt is floored."),
    ],
)
def test_a_task_tells_of_the_fault_and_not_of_the_remedy(message, task):
    added, before = ["    return sum(values) / len(values)"], "return sum(values) // len(values)"
    assert task_from(message, added, before) == task


def test_a_message_that_only_points_elsewhere_says_nothing():
    said = [
        says_something(text) for text in ("Fixes issue 12.", "Fix #1, closes GH-2", "Fix mean", "修复均值")
    ]
    assert said == [False, False, True, True]
