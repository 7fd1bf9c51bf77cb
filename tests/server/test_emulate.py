"""`attractor serve` against emulate, a GitHub that others wrote.

emulate checks the App's signature, mints its tokens, signs its webhooks and keeps its issues, labels,
comments and pull requests. It has neither git nor GraphQL. So the address that it gives for cloning leads to
a bare repository, by git's own `insteadOf`, and the lane's few GraphQL requests go to a small server here.
"""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from tests.lanes import FIXED, PROJECT, REPORT, STRONG, TEST_FILE, Script
from tests.server.postgres import free_port
from tests.server.servers import Site, until
from tests.standins.github import Reply
from tests.standins.github.repository import Repository
from tests.standins.github.server import Server

pytestmark = pytest.mark.campaign

SECRET = "a-secret-that-emulate-signs-with"
WRITES = dict.fromkeys(("contents", "issues", "pull_requests", "checks"), "write")


def graphql(request):
    if "lastEditedAt" in request.body["query"]:
        return Reply({"data": {"repository": {"issueOrPullRequest": {"lastEditedAt": None, "editor": None}}}})
    assert "markPullRequestReadyForReview" in request.body["query"], request.body
    return Reply({"data": {}})


def seed(port, webhook_url):
    app = {
        "app_id": 1,
        "slug": "attractor",
        "name": "Attractor",
        "permissions": WRITES | {"metadata": "read", "actions": "read"},
        "events": ["issues", "issue_comment", "pull_request"],
        "webhook_url": webhook_url,
        "webhook_secret": SECRET,
        "installations": [{"installation_id": 100, "account": "owner", "repository_selection": "all"}],
    }
    people = ("owner", "stranger")
    github = {
        "users": [{"login": login} for login in people],
        "repos": [{"owner": "owner", "name": "stats", "auto_init": True}],
        "apps": [app],
    }
    tokens = {login: {"login": login, "scopes": ["repo"]} for login in people}
    place = {"port": port, "hostname": "127.0.0.1", "baseUrl": f"http://127.0.0.1:{port}"}
    return place | {"service": "github", "seed": {"tokens": tokens, "github": github}}


@pytest.fixture
def emulated(tmp_path, models):
    installed = subprocess.check_output(
        [Path(__file__).parents[2] / "scripts/fetch-emulate"], text=True
    ).strip()
    port, origin, errors = free_port(), Repository(tmp_path / "git/owner/stats.git"), []
    url, app = f"http://127.0.0.1:{port}", SimpleNamespace()
    with ExitStack() as stack:
        beside = Server(graphql, errors.append)
        stack.callback(beside.stop)
        site = Site(tmp_path / "site", SimpleNamespace(hosted={}), models, app)
        argv = [
            "node",
            Path(__file__).with_name("emulated.mjs"),
            installed,
            json.dumps(seed(port, app.webhook_url)),
        ]
        node = stack.enter_context(subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        app.environment = {
            "ATTRACTOR_APP_ID": 1,
            "ATTRACTOR_PRIVATE_KEY": json.loads(node.stdout.readline()),
            "ATTRACTOR_WEBHOOK_SECRET": SECRET,
            "ATTRACTOR_OWNERS": "owner",
            "GITHUB_API_URL": url,
            "GITHUB_GRAPHQL_URL": beside.url,
            "GIT_CONFIG_COUNT": 1,
            "GIT_CONFIG_KEY_0": f"url.{tmp_path}/git/.insteadOf",
            "GIT_CONFIG_VALUE_0": f"{url}/",
        }
        server = stack.enter_context(site).serve()
        http = stack.enter_context(
            httpx.Client(base_url=f"{url}/repos/owner/stats", trust_env=False, timeout=100)
        )

        def ask(path, body=None, by="owner"):
            answer = http.request(
                "POST" if body else "GET", path, json=body, headers={"Authorization": f"token {by}"}
            )
            return answer.raise_for_status().json()

        yield SimpleNamespace(site=site, origin=origin, ask=ask)
        print(server.log.read_text())
    assert errors == []


def test_a_label_and_an_approval_give_a_proven_pull_request(emulated, models):
    site, origin, ask = emulated.site, emulated.origin, emulated.ask
    origin.commit("main", PROJECT, "Begin", None)
    models.script = script = Script()

    def after(path, body, by="owner"):
        """The bot's comments, once the job that this wakes has ended."""
        before = len(site.endings())
        ask(path, body, by)
        until(lambda: len(site.endings()) > before)
        site.settle()
        return [one["body"] for one in ask("/issues/1/comments") if one["user"]["login"] == "attractor[bot]"]

    ask("/issues", {"title": "The mean is rounded down", "body": REPORT}, by="stranger")
    said = after("/issues/1/labels", {"labels": ["ready:spec"]})
    assert "Is this the right test?" in said[-1]
    [pull] = ask("/pulls")
    assert (pull["draft"], pull["head"]["ref"], pull["user"]["login"]) == (
        True,
        "attractor/issue-1",
        "attractor[bot]",
    )
    assert origin.files("attractor/issue-1")[TEST_FILE].decode() == STRONG

    assert after("/issues/1/comments", {"body": "/attractor approve"}, by="stranger") == said
    assert "critic" not in script.calls

    said = after("/issues/1/comments", {"body": "/attractor approve"})
    assert "Proven, and ready for review in #2" in said[-1]
    assert origin.files("attractor/issue-1")["stats.py"].decode() == FIXED
    assert "Closes #1" in ask("/pulls/2")["body"]
    assert "failed" not in site.endings()
