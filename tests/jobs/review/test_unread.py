"""Changes that a review could pass over while it said that it had read them."""

import pytest

from attractor.github.models import Payload
from attractor.jobs.dispatch import is_news
from tests.reviewers import AFTER, BEFORE, LINES, finding

HIDDEN = "steal()\n" + "".join(f"filler_{number} = {number}\n" for number in range(30))


def test_another_base_branch_brings_commits_that_are_read_before_the_check_passes(pr, hub, models):
    hub.commit("main", {"app.py": BEFORE, ".github/attractor.yml": "review: {check: high}"})
    hub.commit("parent", {"parent.py": HIDDEN})
    hub.commit("topic", {"app.py": AFTER}, start="parent")
    pr.pull = hub.open_pull("topic", base="parent")
    pr.review()
    pr.pull.base = "main"
    group = {"head_sha": "a" * 40, "head_ref": f"refs/heads/gh-readonly-queue/main/pr-1-{'b' * 40}"}
    pr.review(event=("merge_group", {"action": "checks_requested", "merge_group": group}))
    pr.review()
    assert ("+steal()" in pr.prompt(), "5 / 0" in pr.prompt()) == (True, False)
    hub.merge("main", "parent")
    assert (pr.review().outputs["result"], models.requests) == ("skipped", [])
    assert [check["conclusion"] for check in pr.checks] == ["success", "failure", "success", "success"]


def test_an_edit_to_a_pull_request_is_news_only_if_it_changes_the_base():
    def wakes(changes):
        return is_news("pull_request", Payload.model_validate({"action": "edited", "changes": changes}))

    assert (wakes({"base": {"ref": {"from": "parent"}}}), wakes({"title": {"from": "Old"}})) == (True, False)


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ({"vendor/lib.py": HIDDEN}, {"vendor/lib.py": None, "lib.py": HIDDEN}),
        pytest.param(
            {"lib.py": f"{HIDDEN[8:200]}\n# @generated\n{HIDDEN[200:]}steal()\n"},
            {"lib.py": f"{HIDDEN[8:200]}\n{HIDDEN[200:]}steal()\n"},
            marks=pytest.mark.campaign,
        ),
        pytest.param({"lib.py": f"{HIDDEN}#\0\n"}, {"lib.py": HIDDEN}, marks=pytest.mark.campaign),
    ],
    ids=["vendored", "generated", "binary"],
)
def test_a_file_that_was_passed_over_is_read_whole_once_it_no_longer_is(pr, first, then):
    pr.open(on_branch=first)
    pr.review()
    assert "steal()" not in pr.prompt()
    pr.push(then)
    assert ("+steal()" in pr.prompt(), "5 / 0" in pr.prompt()) == (True, False)


@pytest.mark.campaign
def test_the_check_is_not_green_while_the_change_has_a_file_that_cannot_be_read(pr):
    pr.open("review: {check: high}", on_branch={"run.sh": "steal\n#\0\n"})
    pr.review()
    pr.push()
    assert {(one["conclusion"], one["output"]["title"]) for one in pr.checks} == {
        ("neutral", "1 file could not be read")
    }


def test_an_edit_that_a_rebase_moves_to_another_place_is_read(pr, hub):
    def with_a_check_at(line):
        return "\n".join([*LINES[:line], "check()", *LINES[line:], ""])

    pr.open(on_branch={"app.py": with_a_check_at(10)})
    pr.review()
    hub.commit("main", {"app.py": f"{BEFORE}upstream = 1\n"})
    pr.push({"app.py": f"{with_a_check_at(50)}upstream = 1\n"}, start="main")
    assert "51\t+check()" in pr.prompt()


def test_a_finding_follows_its_file_when_the_base_renames_it(pr, hub):
    pr.open()
    pr.review(bugs=[[finding()]])
    hub.commit("main", {"app.py": None, "main.py": BEFORE})
    pr.push({"main.py": AFTER}, start="main", bugs=[[finding(path="main.py")]])
    assert pr.threads == [("Fault5", "open")]
