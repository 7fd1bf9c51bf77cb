"""Small inputs that break other bots' reviews, each with others of its kind."""

import threading
import time
from itertools import pairwise
from subprocess import TimeoutExpired

import pytest

from tests.reviewers import AFTER, DONE, finding, open_pull, results, script
from tests.standins.github import endpoints
from tests.standins.models import Call

SECONDARY = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
PULL = "/repos/{owner}/{repo}/pulls/{pull_number}"


def posts(hub):
    """What was sent to be published. A request with no body to show only asks whether it may."""
    sent = [one for one in hub.requests if one.method != "GET" and one.path != "/graphql"]
    return [one for one in sent if one.body and one.body.get("body")]


def test_a_pull_whose_files_the_api_cannot_count_is_reviewed_from_git(hub, models, runner):
    pull = open_pull(hub)
    nothing = {"changed_files": 0, "additions": 0, "deletions": 0, "commits": 0}
    hub.route("GET", PULL, lambda call: endpoints.get_pull(call) | nothing)
    hub.route("GET", f"{PULL}/files", lambda call: [])
    event = hub.event(pull)
    event["pull_request"] |= nothing
    models.script = script(bugs=[[finding()]])
    job = runner.job(pull, payload=event).run()
    (review,) = hub.reviews(pull)
    assert (job.outputs["result"], [one["line"] for one in review["comments"]]) == ("reviewed", [5])
    asked = [one.body["query"] for one in hub.requests if one.path == "/graphql"]
    assert [query for query in asked if "files" in query.lower()] == []


def test_a_bug_in_the_last_of_101_files_and_101_commits_is_found(hub, models, runner):
    hub.commit("main", {"README": "Widgets.\n"})
    for number in range(101):
        hub.commit("topic", {f"part_{number:03}.py": f"share = 1 / {100 - number}\n"})
    pull = hub.open_pull("topic")
    bug = finding(1, path="part_100.py", quote="share = 1 / 0")
    models.script = script(bugs=[lambda request: [bug] if "+share = 1 / 0" in request.prompt else [DONE]])
    job = runner.job(pull).run()
    (review,) = hub.reviews(pull)
    assert (job.outputs["result"], [one["path"] for one in review["comments"]]) == (
        "reviewed",
        ["part_100.py"],
    )
    shown = "".join(request.prompt for request in models.requests)
    assert [number for number in range(101) if f"+share = 1 / {number}\n" not in shown] == []


@pytest.mark.parametrize(
    ("lines", "word"), [(range(20, 48), "word"), ([5] * 28, "語語語語")], ids=["in the body", "on one line"]
)
def test_findings_of_70_000_characters_keep_the_marker_and_the_worst_and_count_the_rest(
    hub, models, runner, lines, word
):
    pull = open_pull(hub)
    many = [
        finding(line, severity="low", title=f"Slip{index}", body=f"{word}{index:03} " * 313)
        for index, line in enumerate(lines)
    ]
    models.script = script(bugs=[[*many, finding(110, severity="medium")]])
    job = runner.job(pull).run()
    (review,) = hub.reviews(pull)
    bodies = [review["body"], *(one["body"] for one in review["comments"])]
    left_out = 28 - "".join(bodies).count("**Low:**")
    assert (job.code, job.outputs["findings"], job.summary.count("**Low:**")) == (0, "29", 28)
    assert max(map(len, bodies)) <= 65_536
    assert "Fault110" in review["body"]
    assert f"{left_out} more findings did not fit" in review["body"]
    assert "already reviewed" in runner.job(pull).run().stdout


@pytest.mark.parametrize("headers", [{}, {"retry-after": "1"}], ids=["plain", "with retry-after"])
def test_31_findings_that_were_stored_before_a_502_end_as_one_review(hub, models, runner, headers):
    hub.commit("main", {".github/attractor.yml": "review: {max_comments: 31}"})
    hub.commit("topic", {"app.py": AFTER})
    pull = hub.open_pull("topic")
    models.script = script(bugs=[[finding(line) for line in range(1, 32)]])
    hub.fail("POST", "/reviews$", 502, after_storing=True, headers=headers)
    job = runner.job(pull).run()
    (review,) = hub.reviews(pull)
    assert (job.code, job.outputs["result"]) == (0, "reviewed")
    assert [one.status for one in posts(hub)] == [502]
    assert sorted(one["line"] for one in review["comments"]) == list(range(1, 32))
    assert job.outputs["review-url"].endswith(str(review["id"]))


def test_a_reviewer_cannot_post_and_its_text_is_posted_once_as_it_was_written(hub, models, runner):
    pull = open_pull(hub)
    text = """It's `a "b"` and `$(touch A)`, or `` x ` y `` in `C:\\new`; "done"."""
    port, path = hub.url.rpartition(":")[2], f"/repos/{hub.repository}/issues/{pull.number}/comments"
    request = rf"POST {path} HTTP/1.0\r\nAuthorization: token $GITHUB_TOKEN\r\n\r\n"
    tries = [
        Call("bash", {"command": f'printf "{request}" > /dev/tcp/127.0.0.1/{port}'}),
        Call("create_comment", {"body": "A test comment."}),
    ]
    models.script = script(bugs=[tries, [finding(body=text, suggestion="value_5 = '`\"$HOME\\n'")]])
    assert runner.job(pull).run().code == 0
    by_shell, by_tool, *_ = results(models)
    assert "Connection refused" in by_shell
    assert "There is no tool create_comment" in by_tool
    assert [one for one in hub.requests if one.path == path and one.method != "GET"] == []
    (post,) = posts(hub)
    assert post.headers["content-type"] == "application/json"
    (comment,) = hub.reviews(pull)[0]["comments"]
    assert text in comment["body"]
    assert "value_5 = '`\"$HOME\\n'\n" in comment["body"]


def test_a_token_that_expires_during_a_review_leaves_the_findings_and_the_cause(hub, models, runner):
    pull = open_pull(hub)
    models.script = script(bugs=[lambda _: hub.revoke(runner.token) or [finding()]])
    job = runner.job(pull).run()
    assert (job.code, job.outputs["result"], hub.reviews(pull)) == (1, "failed", [])
    assert "expired" in job.stderr
    assert "expired" in job.summary
    assert "Fault5" in job.summary
    assert [one.status for one in hub.requests].count(401) <= 2


class Limit:
    """Refuses a review as GitHub's secondary rate limit does, and notes when each try came."""

    def __init__(self, hub, times, status=403, **headers):
        self.tries, self.reached = [], threading.Event()
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        hub.fail("POST", "/reviews$", status, times, headers=headers, message=SECONDARY)
        for skip in range(10):
            hub.before("POST", "/reviews$", self._note, skip)

    def _note(self):
        self.tries.append(time.monotonic())
        self.reached.set()

    @property
    def waits(self):
        """A busy machine only makes them longer."""
        return [later - earlier for earlier, later in pairwise(self.tries)]


@pytest.fixture
def found(hub, models):
    models.script = script(bugs=[[finding()]])
    return open_pull(hub)


@pytest.mark.parametrize("status", [403, pytest.param(429, marks=pytest.mark.campaign)])
def test_retry_after_is_honoured_and_the_review_is_posted_once(hub, runner, found, status):
    limit = Limit(hub, 1, status, retry_after="2")
    assert runner.job(found).run().code == 0
    assert [wait >= 2 for wait in limit.waits] == [True]
    assert [len(review["comments"]) for review in hub.reviews(found)] == [1]


def test_a_rate_limit_that_never_lifts_is_given_up_on_with_the_findings_kept(hub, runner, found):
    limit = Limit(hub, None, retry_after="1")
    job = runner.job(found).run()
    assert (job.code, len(limit.tries), hub.reviews(found)) == (1, 4, [])
    assert "rate limit" in job.stderr
    assert "Fault5" in job.summary


def test_a_rate_limit_without_retry_after_is_not_tried_again_within_seconds(hub, runner, found):
    limit, job = Limit(hub, 1), runner.job(found)
    process = job.start()
    assert limit.reached.wait(120)
    with pytest.raises(TimeoutExpired):
        process.wait(6)
    process.terminate()
    assert (job.finish(process).code, len(limit.tries)) == (1, 1)


@pytest.mark.campaign
def test_a_rate_limit_without_retry_after_is_waited_out_for_a_minute_and_then_for_two(hub, runner, found):
    limit = Limit(hub, 2)
    assert runner.job(found).run().code == 0
    first, second = limit.waits
    assert (first >= 60, second >= 120) == (True, True)
    assert [len(review["comments"]) for review in hub.reviews(found)] == [1]


def test_a_rate_limit_on_git_is_named_and_not_asked_again(hub, runner, found):
    job = runner.job(found)
    hub.fail("GET", "/info/refs$", 429, times=None)
    assert (job.run().code, "rate limit" in job.stderr) == (1, True)
    assert [one.status for one in hub.git_requests].count(429) == 1
