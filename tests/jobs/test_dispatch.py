"""Events that owe nothing, and set-ups that can't work."""

import os
import sys

import pytest

from tests.reviewers import open_pull
from tests.standins.models import Refuse

NO_KEY = {"OPENAI_API_KEY": "", "ATTRACTOR_MODEL": None}
OWN_COMMENT = {"action": "created", "sender": {"login": "github-actions[bot]"}, "issue": {"number": 1}}


@pytest.mark.parametrize(
    ("fields", "job", "reason"),
    [
        ({"draft": True}, {}, "is a draft"),
        ({"fork": True}, {"variables": NO_KEY}, "from a fork"),
        ({"author": "dependabot[bot]"}, {"variables": NO_KEY}, "Dependabot"),
        ({}, {"event": "issue_comment", "payload": OWN_COMMENT}, "by a bot"),
        ({}, {"event": "push", "payload": {"ref": "refs/heads/main"}}, "event push"),
        ({}, {"payload": {"action": "closed", "pull_request": {"number": 1}}}, "is closed"),
    ],
)
def test_an_event_that_owes_nothing_exits_0_with_the_reason_and_loads_no_sdk(
    hub, runner, fields, job, reason
):
    ran = runner.job(open_pull(hub, **fields), **job).run(
        command=[sys.executable, "-Ximporttime", "-m", "attractor"]
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert (ran.code, ran.outputs["result"]) == (0, "skipped")
    assert reason in ran.stdout
    assert reason in ran.summary
    assert "attractor.jobs.dispatch" in imported
    assert not imported & {"anthropic", "openai", "lark"}
    assert all(request.method == "GET" for request in hub.requests)


def test_a_fork_whose_token_is_read_only_owes_nothing(hub, models, runner):
    runner.token = hub.token(pull_requests="read")
    job = runner.job(open_pull(hub, fork=True)).run()
    assert (job.code, job.outputs["result"], models.requests) == (0, "skipped", [])


def one_message(job):
    (message,) = [line for line in job.stderr.splitlines() if line.startswith("::error::")]
    assert (job.code, job.outputs["result"]) == (1, "failed")
    assert "Traceback" not in job.stderr
    return message


@pytest.mark.parametrize(
    ("on_main", "variables", "remedy"),
    [
        ({}, NO_KEY, "Set ANTHROPIC_API_KEY or OPENAI_API_KEY"),
        ({}, {"ATTRACTOR_MODEL": "anthropic/claude-sonnet-5-6"}, "needs ANTHROPIC_API_KEY"),
        ({}, {"ATTRACTOR_MODEL": "gpt-4o"}, "openai/NAME"),
        ({}, {"GITHUB_TOKEN": None}, "GITHUB_TOKEN is not set"),
        ({}, {"GITHUB_TOKEN": "ghs_not_a_real_token"}, "check GITHUB_TOKEN"),
        ({}, {"GITHUB_EVENT_PATH": os.devnull}, "must name the event's JSON file"),
        ({}, {"GITHUB_WORKSPACE": "/"}, "add actions/checkout"),
        (
            {".github/attractor.yml": "\nmodle: openai/x\n"},
            {},
            'yml:2: "modle" is not a setting. Did you mean "model"?',
        ),
        ({".github/attractor.yml": "models:\n  style: anthropic/x\n"}, {}, "needs ANTHROPIC_API_KEY"),
        ({".github/attractor.yml": "pipelines: {pull_request: pr-reveiw}"}, {}, 'Did you mean "pr-review"?'),
        (
            {".github/attractor/pr-review.dot": "digraph {\n start -> tset -> exit\n test }"},
            {},
            "pr-review.dot:2:11:",
        ),
    ],
)
def test_what_can_be_known_in_advance_gives_one_message_before_any_model_call(
    hub, models, runner, on_main, variables, remedy
):
    pull = open_pull(hub, on_main)
    assert remedy in one_message(runner.job(pull, variables=variables).run())
    assert (models.requests, hub.reviews(pull)) == ([], [])


@pytest.mark.parametrize(
    ("permissions", "remedy"),
    [({"pull_requests": "read"}, "pull-requests: write"), ({"contents": None}, "contents: read")],
)
def test_a_token_that_lacks_a_permission_is_found_out_before_any_model_call(
    hub, models, runner, permissions, remedy
):
    pull = open_pull(hub)
    assert remedy in one_message(runner.job(pull, variables={"GITHUB_TOKEN": hub.token(**permissions)}).run())
    assert (models.requests, hub.reviews(pull)) == ([], [])


def test_a_sandbox_that_will_not_start_gives_the_remedy_before_any_model_call(hub, models, runner, tmp_path):
    broken = tmp_path / "broken/bwrap"
    broken.parent.mkdir()
    broken.write_text(
        "#!/bin/sh\necho 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2\nexit 1\n"
    )
    broken.chmod(0o755)
    pull = open_pull(hub)
    message = one_message(runner.job(pull, variables={"PATH": f"{broken.parent}:{os.environ['PATH']}"}).run())
    assert "RTM_NEWADDR" in message
    assert "apparmor_restrict_unprivileged_userns" in message
    assert (models.requests, hub.reviews(pull)) == ([], [])


@pytest.mark.parametrize(
    ("variables", "remedy"),
    [({"OPENAI_API_KEY": "sk-wrong-key"}, "Check OPENAI_API_KEY"), ({}, "model's name")],
)
def test_a_refused_key_or_model_gives_one_message_and_no_review(hub, models, runner, variables, remedy):
    pull = open_pull(hub)
    models.script = lambda request: Refuse(404, "No such model.")
    assert remedy in one_message(runner.job(pull, variables=variables).run())
    assert hub.reviews(pull) == []
