import asyncio

import pytest

from attractor.github.api import Forbidden, Rejected
from attractor.github.issues import Issues
from attractor.github.models import Payload

MARKED = '<!-- attractor:status v1 {"run":1} -->\nWorking.'


@pytest.fixture
def issue(hub):
    return hub.open_issue("It crashes", "On empty input.")


def test_an_issue_and_its_events_are_read_into_models(hub, issue, connect, wait):
    hub.commit("main", {"a": "a"})
    hub.commit("topic", {"a": "b"})
    pull, issues = hub.open_pull("topic"), Issues(connect())
    labelled = Payload.model_validate(hub.label(issue, "ready:spec")[1])
    closed = Payload.model_validate(hub.close(pull)[1])
    assert (labelled.issue, labelled.pull, labelled.head_branch) == (1, None, "")
    assert (closed.issue, closed.pull, closed.head_branch) == (None, 2, "topic")
    found = wait(issues.get(1))
    assert (found.author, found.labels, found.is_pull) == ("reporter", ("ready:spec",), False)
    assert found.url == f"{wait(issues.home()).url}/issues/1"
    assert wait(issues.get(2)).is_pull


def test_comments_and_labellings_are_read_past_the_first_page(hub, issue, connect, wait):
    hub.validate_replies = False
    for number in range(101):
        hub.comment(issue, str(number), by="octocat" if number else "dependabot[bot]")
        hub.label(issue, f"label {number}", by="triager")
    hub.unlabel(issue, "label 0")
    issues = Issues(connect())
    comments, labellings = wait(issues.comments(1)), wait(issues.labellings(1))
    assert [comment.body for comment in comments] == [str(number) for number in range(101)]
    assert [comment.by_bot for comment in comments[:2]] == [True, False]
    assert (len(labellings), labellings[-1].label, labellings[-1].actor) == (101, "label 100", "triager")
    assert comments[-2].created_at < labellings[-2].created_at < comments[-1].created_at


def test_the_last_edit_of_the_title_does_not_hide_that_of_the_body(hub, issue, connect, wait):
    issues = Issues(connect())
    assert wait(issues.last_edits(1)) == []
    hub.label(issue, "ready:spec")
    hub.edit_issue(issue, "octocat[bot]", body="Reworded.")
    [labelling] = wait(issues.labellings(1))
    hub.requests.clear()
    [edit] = wait(issues.last_edits(1))
    assert (edit.editor, edit.at > labelling.created_at, len(hub.requests)) == ("octocat[bot]", True, 1)
    hub.edit_issue(issue, "reporter", title="Retitled")
    wait(issues.get(1))
    assert [edit.editor for edit in wait(issues.last_edits(1))] == ["reporter", "octocat[bot]"]


def test_only_a_real_permission_to_write_counts_and_is_asked_for_once(hub, connect, wait):
    hub.people |= {"owner": "admin", "maintainer": "maintain", "triager": "triage", "ghost": None}
    issues = Issues(connect())
    logins = [*hub.people, "reporter", "dependabot[bot]"]
    writers = [login for login in logins * 2 if wait(issues.may_write(login))]
    assert writers == ["octocat", "owner", "maintainer"] * 2
    assert len(hub.requests) == len(logins)


def test_a_comment_is_posted_once_whether_or_not_a_502_followed_its_storing(hub, issue, connect, wait):
    other = hub.open_issue("Another", None)
    hub.comment(other, MARKED, by="reporter")
    hub.fail("POST", "/issues/1/comments", after_storing=True)
    hub.fail("POST", "/issues/2/comments", status=None)
    issues = Issues(connect(login="attractor[bot]"))

    async def post_both():
        return await asyncio.gather(issues.post(1, MARKED), issues.post(2, MARKED))

    first, second = wait(post_both())
    assert hub.comments(issue) == [{"id": first.id, "user": "attractor[bot]", "body": MARKED}]
    assert hub.comments(other)[1:] == [{"id": second.id, "user": "attractor[bot]", "body": MARKED}]


def test_editing_tells_whether_the_comment_still_exists(hub, issue, connect, wait):
    issues = Issues(connect())
    posted = wait(issues.post(1, MARKED))
    assert wait(issues.edit(posted.id, "Done."))
    assert hub.comments(issue)[0]["body"] == "Done."
    with pytest.raises(Rejected, match="too long") as refusal:
        wait(issues.edit(posted.id, "x" * 65_537))
    assert refusal.value.status == 422
    hub.delete_comment(posted.id)
    assert not wait(issues.edit(posted.id, "Again."))


def test_a_label_is_created_once_and_a_bad_one_is_an_error(connect, wait):
    issues = Issues(connect())
    assert wait(issues.create_label("ready:spec", "0e8a16", "Starts a run"))
    assert not wait(issues.create_label("Ready:Spec", "0e8a16", "Starts a run"))
    with pytest.raises(Rejected, match="color invalid"):
        wait(issues.create_label("other", "green", ""))


def test_a_missing_permission_is_answered_with_those_that_the_job_needs(issue, connect, wait):
    with pytest.raises(Forbidden, match="`issues: write`") as refusal:
        wait(Issues(connect(issues="read")).post(1, MARKED))
    assert (refusal.value.status, refusal.value.said) == (403, "Resource not accessible by integration")
