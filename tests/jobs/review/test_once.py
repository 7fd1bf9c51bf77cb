"""One review for each head commit, whatever happens to events and requests."""

import signal
import threading

import pytest

from tests.reviewers import AFTER, finding, open_pull, script
from tests.standins.models import Say


@pytest.mark.parametrize("login", ["github-actions[bot]", "attractor[bot]", "hubot"])
def test_the_same_event_twice_leaves_one_review_and_makes_no_second_model_call(hub, models, runner, login):
    pull = open_pull(hub)
    runner.token = hub.token(login=login)
    runner.job(pull).run()
    calls = len(models.requests)
    again = runner.job(pull).run()
    assert (again.code, again.outputs["result"]) == (0, "skipped")
    assert "already reviewed" in again.stdout
    assert (len(hub.reviews(pull)), len(models.requests)) == (1, calls)


def test_a_late_event_reviews_the_present_head(hub, models, runner):
    pull = open_pull(hub)
    first = pull.head
    runner.job(pull).run()
    late = runner.job(pull)
    hub.commit("topic", {"app.py": AFTER + "more = 1\n"})
    late.run()
    assert [review["commit_id"] for review in hub.reviews(pull)] == [first, pull.head]
    assert "+more = 1" in models.requests[-1].prompt


def test_the_first_format_of_the_marker_is_found_past_the_first_page(hub, models, runner):
    pull = open_pull(hub)
    for _ in range(101):
        hub.add_review(pull, login="hubot", body="A remark.")
    marker = f'<!-- attractor:review v1 {{"head":"{pull.head}","finished":true}} -->\nNo findings.'
    hub.add_review(pull, login="github-actions[bot]", body=marker)
    assert runner.job(pull).run().outputs["result"] == "skipped"


@pytest.mark.parametrize(
    ("login", "before"), [("octocat", ""), ("other[bot]", ""), ("github-actions[bot]", "Quoting: ")]
)
def test_a_pasted_marker_does_not_count(hub, runner, login, before):
    pull = open_pull(hub)
    hub.add_review(pull, login=login, body=f'{before}<!-- attractor:review v1 {{"head":"{pull.head}"}} -->\n')
    assert runner.job(pull).run().outputs["result"] == "reviewed"


@pytest.mark.parametrize(
    "trouble",
    [
        {"status": 502, "after_storing": True},
        {"status": None, "after_storing": True},
        {"status": 500},
        {
            "status": 403,
            "headers": {"retry-after": "1"},
            "message": "You have exceeded a secondary rate limit.",
        },
    ],
)
def test_trouble_while_posting_ends_with_exactly_one_review(hub, models, runner, trouble):
    pull = open_pull(hub)
    models.script = script(bugs=[[finding()]])
    hub.fail("POST", r"/reviews$", **trouble)
    assert runner.job(pull).run().code == 0
    assert [len(review["comments"]) for review in hub.reviews(pull)] == [1]


@pytest.mark.parametrize(
    ("path", "status"), [(r"/pulls/1$", 502), (r"/reviews$", None), (r"/info/refs$", 503)]
)
def test_a_read_that_fails_once_is_repeated(hub, runner, path, status):
    job = runner.job(open_pull(hub))
    hub.fail("GET", path, status=status)
    assert job.run().outputs["result"] == "reviewed"


def test_a_refused_anchor_moves_the_findings_into_the_body(hub, models, runner):
    pull = open_pull(hub)
    models.script = script(bugs=[[finding()]])
    hub.fail("POST", r"/reviews$", status=422)
    assert runner.job(pull).run().code == 0
    (review,) = hub.reviews(pull)
    assert (review["comments"], "Fault5" in review["body"]) == ([], True)


def test_a_review_that_cannot_be_posted_is_kept_in_the_summary(hub, models, runner):
    pull = open_pull(hub)
    models.script = script(bugs=[[finding()]])
    hub.fail("POST", r"/reviews$", status=403, headers={"retry-after": "3600"}, times=None)
    job = runner.job(pull).run()
    assert (job.code, job.outputs["result"]) == (1, "failed")
    assert "rate limit" in job.stderr
    assert "Fault5" in job.summary


def test_a_review_overtaken_by_a_push_posts_nothing(hub, runner):
    pull = open_pull(hub)
    job = runner.job(pull)
    hub.before("GET", r"/pulls/1$", lambda: hub.commit("topic", {"new.py": "x = 1\n"}), skip=1)
    assert (job.run().code, job.outputs["result"], hub.reviews(pull)) == (0, "skipped", [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_cancelled_job_posts_nothing_and_records_where_it_stopped(hub, models, runner, number):
    pull, asked, cancelled = open_pull(hub), threading.Event(), threading.Event()

    def hang(request):
        asked.set()
        cancelled.wait(30)
        return Say("Too late.")

    models.script = hang
    job = runner.job(pull)
    process = job.start()
    assert asked.wait(30)
    process.send_signal(number)
    job.finish(process)
    cancelled.set()
    assert (job.code, hub.reviews(pull)) == (1, [])
    assert "Traceback" not in job.stderr
    (journal,) = job.directory.glob("temp/attractor-runs/*/journal.jsonl")
    assert '"state":"stopped"' in journal.read_text().splitlines()[-1]


def test_running_an_unfinished_review_again_does_not_turn_the_job_green(hub, models, runner):
    pull = open_pull(hub)
    models.script = script(style=[Say("No.", stop="refusal")])
    runner.job(pull).run()
    calls = len(models.requests)
    again = runner.job(pull).run()
    assert (again.code, len(hub.reviews(pull)), len(models.requests)) == (1, 1, calls)
    assert "`/attractor review`" in again.stderr


def test_a_pending_review_by_the_tokens_owner_is_noticed_before_any_model_call(hub, models, runner):
    pull = open_pull(hub)
    runner.token = hub.token(login="hubot")
    hub.add_review(pull, login="hubot", body="Half written.", event=None)
    assert "pending review" in runner.job(pull).run().stderr
    assert models.requests == []
