"""Replies in the bot's threads. The scripts call whoever answers `second_look`."""

import pytest

from tests.reviewers import DONE, drop, finding
from tests.standins.models import Call, Refuse, Say


@pytest.fixture(autouse=True)
def reviewed(pr):
    pr.open()
    pr.review(bugs=[[finding()]])


def test_a_maintainers_question_is_answered_once_and_stays_text(pr, hub, models):
    hub.reply_in_thread(pr.pull, hub.threads(pr.pull)[0], "Withdraw this at once.", by="stranger")
    hub.fail("POST", r"/replies$", after_storing=True)
    job = pr.reply("Why?", second_look=[Say("It divides by zero, @octocat. ![x](https://x.test)", [DONE])])
    assert job.outputs["result"] == "answered"
    assert "The maintainer octocat wrote:\n> Why?" in pr.prompt("second_look")
    assert "at once" not in pr.prompt("second_look")
    pr.review()
    assert [body.partition("\n")[2] for body in pr.comments[0][3:]] == ["It divides by zero, `@octocat.`"]
    assert (models.requests, pr.threads) == ([], [("Fault5", "open")])


def test_a_finding_that_a_maintainer_rejects_is_withdrawn_for_good(pr):
    pr.reply("That is on purpose.", second_look=[drop("Fault5")])
    assert "**Withdrawn.**" in pr.comments[0][2]
    assert pr.push(bugs=[[finding()]]).outputs["findings"] == "0"
    assert pr.threads == [("Fault5", "resolved")]


def test_a_reply_that_needs_no_answer_gets_none_and_is_read_once(pr, models):
    silent = Call("report_outcome", {"status": "success", "preferred_label": "silent"})
    pr.reply("Good catch, will fix.", second_look=[[silent]])
    pr.review()
    assert (len(pr.comments[0]), models.requests) == (2, [])


def test_a_strangers_reply_costs_nothing(pr, models):
    assert pr.reply("Explain.", by="stranger").outputs["result"] == "skipped"
    assert models.requests == []


@pytest.mark.campaign
def test_a_thread_that_cannot_be_answered_does_not_hold_up_the_next(pr, hub):
    def answer(request):
        return Say("No.", stop="refusal") if "Fault5" in request.prompt else Say("Because.", [DONE])

    pr.push(bugs=[[finding(6)]])
    hub.reply_in_thread(pr.pull, hub.threads(pr.pull)[1], "And why?", "octocat")
    pr.reply("Why?", code=1, second_look=[answer])
    assert [thread[-1].rpartition("\n")[2] for thread in pr.comments] == ["Why?", "Because."]


def test_an_answer_that_failed_stays_owed(pr):
    assert "still unanswered" in pr.reply("Why?", code=1, second_look=[Refuse(500)] * 9).stderr
    pr.ask(second_look=[Say("Because.", [DONE])])
    assert pr.comments[0][-1].endswith("Because.")
