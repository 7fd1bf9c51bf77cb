"""A pull request through its pushes."""

import pytest

from attractor.jobs.review.notes import ReviewNote
from tests.reviewers import AFTER, BEFORE, DONE, drop, finding, results
from tests.standins.github import reviews
from tests.standins.models import Call, Refuse

TWO_FAULTS = AFTER.replace("value_60 = 60\n", "value_60 = None + 1\n")
SECOND = finding(60, quote="value_60 = None + 1", title="Adds to None")
FAILING = [Refuse(500)] * 20


def test_five_pushes_leave_exactly_the_right_threads(pr, hub, models):
    pr.open(on_main={"base.py": "a = 1\n"}, on_branch={"app.py": TWO_FAULTS, "other.py": "seen = True\n"})
    pr.review(bugs=[[finding(), SECOND]])
    assert pr.threads == [("Fault5", "open"), ("Adds to None", "open")]
    after_the_fix = [("Fault5", "resolved"), ("Adds to None", "open")]

    fixed = TWO_FAULTS.replace("5 / 0", "5 / 1")
    pr.push({"app.py": fixed})
    assert pr.threads == after_the_fix
    assert f"**Fixed as of {pr.pull.head[:7]}.**" in pr.comments[0][0]
    assert "\t-value_5 = 5 / 0\n5\t+value_5 = 5 / 1" in pr.prompt()
    assert "None + 1" not in pr.prompt()
    assert "seen = True" not in pr.prompt()

    moved = f"import os\nimport sys\n{fixed}"
    again = finding(62, quote="value_60 = None + 1", title="TypeError at import", body="It raises.")
    pr.push({"app.py": moved}, bugs=[[again]])
    assert pr.threads == after_the_fix
    assert "posted already" in results(models)[0]
    assert pr.said.startswith("No new findings")
    assert "- Still open: [`app.py`](" in pr.said

    hub.commit("main", {"base.py": "a = 2\n", "app.py": f"{BEFORE}upstream = 1\n"})
    pr.push({"app.py": f"{moved}upstream = 1\n", "other.py": "seen = True\n"}, start="main")
    assert (pr.threads, models.requests) == (after_the_fix, [])

    hub.commit("main", {"base.py": "a = 3\n", "app.py": f"{BEFORE}upstream = 2\n"})
    hub.merge("topic", "main")
    pr.review()
    assert (pr.threads, models.requests) == (after_the_fix, [])
    assert pr.said.startswith("Nothing new to review")

    pr.push({"app.py": f"{moved}upstream = 2\n".replace("5 / 1", "5 / 0")})
    assert pr.threads == [("Fault5", "open"), ("Adds to None", "open")]
    assert "Fixed" not in pr.comments[0][0]
    assert "**Back again:**" in pr.said
    assert "upstream" not in pr.prompt()
    assert [len(thread) for thread in pr.comments] == [1, 1]


def test_one_head_twice_and_then_a_shifted_line_leave_one_thread(pr):
    pr.open()
    pr.review(bugs=[[finding()]])
    pr.review(bugs=[[finding()]])
    pr.push({"app.py": f"\n\n{AFTER}"}, bugs=[[finding(7, quote="value_5 = 5 / 0", title="Fault5")]])
    assert pr.threads == [("Fault5", "open")]


def test_work_done_in_a_rebase_is_read_and_the_bases_is_not(pr, hub):
    pr.open(on_branch={"new.py": "".join(f"line_{n} = {n}\n" for n in range(40))})
    pr.review()
    hub.commit("main", {"app.py": f"{BEFORE}upstream = 1\n", "base.py": "theirs = 1\n"})
    new = "".join(f"line_{n} = {n}\n" for n in range(40)) + "added = 1\n"
    pr.push({"app.py": f"{TWO_FAULTS}upstream = 1\n", "new.py": new}, start="main")
    assert [text in pr.prompt() for text in ("+added = 1", "+value_60 = None + 1")] == [True, True]
    assert [text for text in ("upstream", "theirs", "5 / 0", "line_3 ") if text in pr.prompt()] == []


def test_an_edit_that_is_taken_back_is_read(pr):
    pr.open(on_branch={"guard.py": "check()\n"})
    pr.review()
    pr.push({"guard.py": None})
    assert "File guard.py (deleted)" in pr.prompt()


def test_a_commit_that_github_no_longer_has_means_a_whole_review_and_no_repeats(pr, hub):
    pr.open()
    pr.review(bugs=[[finding()]])
    review = pr.pull.reviews[0]
    review.body = review.body.replace(pr.pull.head, "0" * 39 + "1")
    pr.push(bugs=[[finding()]])
    assert "+value_5 = 5 / 0" in pr.prompt()
    assert pr.threads == [("Fault5", "open")]


def test_changed_lines_that_are_still_wrong_keep_their_thread_until_they_are_right(pr):
    pr.open()
    pr.review(bugs=[[finding()]])
    pr.push({"app.py": AFTER.replace("5 / 0", "6 / 0")}, bugs=[[finding(quote="value_5 = 6 / 0")]])
    assert "report it again with this very title" in pr.prompt()
    assert pr.threads == [("Fault5", "open")]
    pr.push({"app.py": AFTER.replace("5 / 0", "6 / 0") + "more = 1\n"})
    assert pr.threads == [("Fault5", "open")]
    pr.push({"app.py": AFTER.replace("5 / 0", "6")})
    assert pr.threads == [("Fault5", "resolved")]


def test_a_fix_elsewhere_is_for_the_second_look_to_see_and_stays_fixed(pr):
    pr.open()
    pr.review(bugs=[[finding()]])
    pr.push({"guard.py": "check()\n"}, second_look=[drop("Fault5")])
    assert "(high, posted earlier)" in pr.prompt("second_look")
    pr.push()
    assert pr.threads == [("Fault5", "resolved")]
    pr.push({"guard.py": None}, bugs=[[finding()]])
    assert pr.threads == [("Fault5", "open")]


def test_a_finding_follows_its_file_through_a_rename(pr):
    pr.open()
    pr.review(bugs=[[finding()]])
    pr.push({"app.py": None, "main.py": AFTER}, bugs=[[finding(path="main.py")]])
    pr.push({"note.py": "x = 1\n"})
    assert pr.threads == [("Fault5", "open")]
    assert "Still open: [`main.py`]" in pr.said


def test_a_finding_in_the_body_is_not_posted_twice_either(pr, hub):
    pr.open()
    pr.review(bugs=[[finding(108)]])
    pr.push(bugs=[[finding(108)]])
    assert sum("Input108" in review["body"] for review in hub.reviews(pr.pull)) == 1


def test_a_shared_thread_is_resolved_only_when_all_of_its_findings_are_fixed(pr):
    pr.open()
    pr.review(bugs=[[finding()]], style=[[finding(title="Misleading name", body="It is no five.")]])
    pr.push(second_look=[drop("Misleading name")])
    assert pr.pull.resolved == set()
    assert f"**Fixed as of {pr.pull.head[:7]}:** Misleading name" in pr.comments[0][0]
    [[(_, opening)]] = reviews.threads(pr.pull).values()
    reviews.edit(opening, opening.posted["body"].replace("\n", "\r\n"))  # as an edit in the browser does
    pr.push({"app.py": BEFORE + "more = 1\n"})
    assert (len(pr.pull.resolved), pr.comments[0][0].count("Fixed as of")) == (1, 1)
    assert "Input5 breaks." in pr.comments[0][0]


@pytest.mark.parametrize("how", ["resolved", "thumbs down"])
def test_what_a_maintainer_has_settled_is_left_alone(pr, hub, how):
    pr.open()
    pr.review(bugs=[[finding()]])
    [thread], before = hub.threads(pr.pull), pr.comments
    if how == "resolved":
        hub.resolve_thread(pr.pull, thread)
    else:
        pr.pull.reactions[thread] = [("octocat", "THUMBS_DOWN")]
    state = pr.threads
    assert pr.push(bugs=[[finding()]]).outputs["findings"] == "0"
    pr.push({"app.py": AFTER.replace("5 / 0", "6 / 0")}, bugs=[[finding(quote="value_5 = 6 / 0")]])
    assert (pr.comments, pr.threads) == (before, state)
    assert "Fault5" not in pr.said


def test_a_thread_that_a_maintainer_reopens_is_not_resolved_again(pr):
    pr.open()
    pr.review(bugs=[[finding()]])
    pr.push({"app.py": BEFORE + "more = 1\n"})
    pr.pull.resolved.clear()
    pr.push({"app.py": BEFORE + "more = 2\n"})
    assert pr.threads == [("Fault5", "open")]


def test_without_write_access_to_contents_a_fixed_thread_is_marked(pr, hub, runner):
    runner.token = hub.token()
    pr.open()
    pr.review(bugs=[[finding()]])
    job = pr.push({"app.py": BEFORE + "more = 1\n"})
    assert (pr.threads, "**Fixed as of" in pr.comments[0][0]) == ([("Fault5", "open")], True)
    assert "contents: write" in job.stderr


def test_a_thread_that_a_dying_job_left_is_settled_by_the_next(pr, hub):
    pr.open()
    pr.review(bugs=[[finding()]])
    hub.fail("PATCH", r"/pulls/comments/", status=401)
    pr.push({"app.py": BEFORE + "more = 1\n"}, code=1)
    pr.review()
    assert (pr.threads, "**Fixed as of" in pr.comments[0][0]) == ([("Fault5", "resolved")], True)


def test_a_review_that_is_overtaken_settles_nothing(pr, hub):
    pr.open()
    pr.review(bugs=[[finding()]])
    hub.before("GET", r"/pulls/1$", lambda: hub.commit("topic", {"app.py": AFTER}), skip=1)
    assert pr.push({"app.py": BEFORE + "more = 1\n"}).outputs["result"] == "skipped"
    assert (pr.threads, len(hub.reviews(pr.pull))) == ([("Fault5", "open")], 1)


def test_what_a_failed_reviewer_left_is_taken_up_on_command(pr, models):
    pr.open()
    pr.review(1, bugs=[[finding()]], security=FAILING)
    assert "Comment `/attractor review`" in pr.said
    pr.ask(bugs=[[finding()]], security=[[finding(6)]])
    assert pr.threads == [("Fault5", "open"), ("Fault6", "open")]
    assert pr.review().outputs["result"] == "skipped"
    pr.ask()
    assert models.requests == []
    pr.ask("/attractor review all")
    assert "+value_5 = 5 / 0" in pr.prompt()


def test_lines_that_changed_are_not_called_fixed_until_every_reviewer_has_read_them(pr):
    pr.open()
    pr.review(bugs=[[finding()]])
    pr.push({"app.py": AFTER.replace("5 / 0", "5 / 1")}, code=1, bugs=FAILING)
    assert pr.threads == [("Fault5", "open")]
    pr.push({"other.py": "x = 1\n"})
    assert "+value_5 = 5 / 1" in pr.prompt()
    assert pr.threads == [("Fault5", "resolved")]


def test_a_secret_in_a_finding_is_not_in_its_marker(pr, hub, runner):
    pr.open()
    pr.review(
        bugs=[
            [finding(title=f"Leaks {runner.token}", body=runner.token), Call("glob", {"pattern": "*"})],
            [DONE],
        ]
    )
    [known] = ReviewNote.read(hub.reviews(pr.pull)[0]["body"]).findings
    assert known.title.startswith("Leaks")
    assert runner.token not in known.model_dump_json()
