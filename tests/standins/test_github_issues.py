"""The GitHub stand-in keeps issues and opens pulls as GitHub does."""

import pytest

from tests.standins.github import GitHubStandIn
from tests.standins.github.clients import client, git, send
from tests.standins.runner import Runner

REPO = "/repos/octo-org/widgets"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with GitHubStandIn(tmp_path_factory.mktemp("hub")) as hub:
        hub.commit("main", {"a.py": "a\n"})
        hub.commit("topic", {"a.py": "b\n"}, "Change a")
        yield hub, hub.open_issue("It crashes", "On empty input."), hub.open_pull("topic")


def test_what_people_do_matches_the_published_webhook_schemas(shared):
    hub, issue, pull = shared
    events = [
        hub.label(issue, "ready:spec"),
        hub.unlabel(issue, "ready:spec"),
        said := hub.comment(pull, "Hello."),
        hub.edit_comment(said, "Goodbye."),
        hub.delete_comment(said),
        hub.edit_issue(issue, "reporter", title="It still crashes", body="On any input."),
        *(deed(subject) for subject in (issue, pull) for deed in (hub.close, hub.reopen)),
    ]
    for name, payload in events:
        schema = f"#/components/schemas/webhook-{name.replace('_', '-')}-{payload['action']}"
        assert hub.description.fault({"$ref": schema}, payload) is None, schema
    history = send(hub, "GET", f"{REPO}/issues/1/events", token=hub.token(issues="read"))[1]
    assert [each["event"] for each in history] == ["labeled", "unlabeled", "renamed", "closed", "reopened"]


def test_pygithub_reads_back_issues_comments_pulls_and_commits(shared):
    hub, issue, pull = shared
    repository = client(hub, hub.token(issues="write")).get_repo(hub.repository)
    repository.get_issue(issue.number).create_comment("First.").edit("Second.")
    comment = list(repository.get_issue(issue.number).get_comments())[-1]
    assert (comment.body, comment.updated_at > comment.created_at) == ("Second.", True)
    [found] = repository.get_pulls(head="octo-org:topic")
    [commit] = found.get_commits()
    assert (found.number, commit.sha, commit.commit.message) == (2, pull.head, "Change a")
    assert not repository.get_commit("topic").commit.verification.verified


@pytest.mark.parametrize(
    ("path", "body", "grant", "status"),
    [
        ("issues/1/comments", {"body": "é" * 65_536}, {"issues": "write"}, 201),
        ("issues/1/comments", {"body": "x" * 65_537}, {"issues": "write"}, 422),
        ("issues/1/comments", {"body": " "}, {"issues": "write"}, 422),
        ("issues/1/comments", {"body": "x"}, {"issues": "read"}, 403),
        ("issues/2/comments", {"body": "x"}, {"issues": "write", "pull_requests": "read"}, 403),
        ("issues/3/comments", {"body": "x"}, {"issues": "write"}, 404),
        ("labels", {"name": "x", "description": "x" * 101}, {}, 422),
        ("pulls", {"head": "topic", "base": "main", "title": "Again"}, {}, 422),
        ("pulls", {"head": "absent", "base": "main", "title": "Nothing"}, {}, 422),
        ("git/blobs", {"content": "x"}, {}, 403),
        ("git/trees", {"tree": [{"path": "x", "mode": "100644", "sha": None}]}, {"contents": "write"}, 422),
        ("git/commits", {"message": "x", "tree": "1" * 40}, {"contents": "write"}, 422),
    ],
)
def test_a_write_is_held_to_permissions_and_limits(shared, path, body, grant, status):
    hub = shared[0]
    assert send(hub, "POST", f"{REPO}/{path}", body, hub.token(**grant))[0] == status


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("query($n: Int) { viewer { login } }", "not used"),
        ("query($n: Int!) { viewer { login } }", "invalid value"),
        ("{ viewer }", "must have selections"),
        ("{ viewer { login }", "end of document"),
        ('{ repository(owner: "octo-org") { name } }', "missing a required argument"),
        ('{ repository(owner: "octo-org", name: "widgets") { pullRequest(number: 1) { id } } }', "resolve"),
    ],
)
def test_a_faulty_graphql_query_gets_errors_with_status_200(shared, query, reason):
    status, answer, _ = send(shared[0], "POST", "/graphql", {"query": query})
    assert status == 200
    assert reason in answer["errors"][0]["message"]


def test_a_woken_job_has_a_shallow_clone_of_the_default_branch_or_the_merge_ref(shared, tmp_path):
    hub, _, pull = shared
    tip, runner = hub.commit("main", {"b.py": "b\n"}), Runner(tmp_path, hub)
    job = runner.wake(hub.comment(pull, "/attractor approve"), {"EXTRA": "1"})
    assert git(job.checkout, "log", "--format=%H %D") == f"{tip} grafted, HEAD -> main, origin/main"
    names = ("GITHUB_EVENT_NAME", "GITHUB_TOKEN", "EXTRA")
    assert [job.environment[name] for name in names] == ["issue_comment", runner.lane_token, "1"]
    job = runner.wake(hub.edit_issue(pull, "octocat", title="Retitled"))
    assert git(job.checkout, "rev-parse", "HEAD") == pull.merge_sha
