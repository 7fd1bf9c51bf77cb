"""The GitHub stand-in refuses what GitHub refuses, as seen by PyGithub, githubkit and git."""

import random
import time

import githubkit
import pytest
from github import BadCredentialsException, GithubException

from tests.standins.github import GitHubStandIn, Reply, StandInError, Symlink, openapi
from tests.standins.github.clients import client, git, send

REPO = "/repos/octo-org/widgets"
PULL = f"{REPO}/pulls/1"
ODD_NAMES = ["with space.py", 'quo"te.py', "café.py", "tab\tand\nnewline.py", "back\\slash.py"]


def numbered(count, prefix="line", **replaced):
    return "".join(replaced.get(f"at{n}", f"{prefix} {n}") + "\n" for n in range(1, count + 1))


def remote(hub, pull, **grant):
    return client(hub, hub.token(**grant)).get_repo(hub.repository).get_pull(pull.number)


def open_sample(hub):
    """a.py has two hunks: lines 2-8, and 57-63 on the left or 57-64 on the right."""
    old = {"a.py": numbered(120), "old.py": numbered(20, "kept"), "gone.py": "gone\n", "link": "file\n"}
    hub.commit("main", old | {"same.py": "same\n"})
    new = {
        "a.py": numbered(120, at5="five", at60="sixty\nmore"),
        "old.py": None,
        "new.py": numbered(20, "kept", at1="first"),
        "gone.py": None,
        "b.bin": b"\0",
        "link": Symlink("a.py"),
    }
    hub.commit("topic", new | {name: f"diff --git {name!r}\n" for name in ODD_NAMES})
    return hub.open_pull("topic")


@pytest.fixture
def hub(tmp_path):
    with GitHubStandIn(tmp_path / "hub") as hub:
        yield hub


@pytest.fixture
def pull(hub):
    return open_sample(hub)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with GitHubStandIn(tmp_path_factory.mktemp("hub")) as hub:
        pull = open_sample(hub)
        yield hub, pull, remote(hub, pull)


@pytest.mark.parametrize(
    "place",
    [
        {"path": "a.py", "line": 2},
        {"path": "a.py", "line": 64, "side": "RIGHT"},
        {"path": "a.py", "line": 5, "side": "LEFT"},
        {"path": "a.py", "start_line": 57, "start_side": "RIGHT", "line": 64, "side": "RIGHT"},
        {"path": "a.py", "start_line": 5, "start_side": "LEFT", "line": 5, "side": "RIGHT"},
        {"path": "a.py", "position": 1},
        {"path": "new.py", "line": 4},
        {"path": "gone.py", "line": 1, "side": "LEFT"},
        *({"path": name, "line": 1} for name in ODD_NAMES),
    ],
    ids=str,
)
def test_a_comment_within_one_hunk_is_stored_as_posted(shared, place):
    hub, pull, api = shared
    comment = {**place, "body": "Look here."}
    review = api.create_review(body="One finding.", event="COMMENT", comments=[comment])
    assert hub.reviews(pull)[-1] == {
        "id": review.id,
        "user": "github-actions[bot]",
        "body": "One finding.",
        "commit_id": pull.head,
        "state": "COMMENTED",
        "comments": [comment],
    }


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"line": 1}, "Line could not"),
        ({"line": 9}, "Line could not"),
        ({"line": 64, "side": "LEFT"}, "Line could not"),
        ({}, "Line could not"),
        ({"path": "new.py", "line": 10}, "Line could not"),
        ({"path": "gone.py", "line": 1}, "Line could not"),
        ({"path": "b.bin", "line": 1}, "Line could not"),
        ({"path": "old.py", "line": 1, "side": "LEFT"}, "Path could not"),
        ({"path": "same.py", "line": 1}, "Path could not"),
        ({"start_line": 5, "line": 60}, "same hunk"),
        ({"start_line": 1, "line": 5}, "same hunk"),
        ({"start_line": 6, "line": 5}, "must precede"),
        ({"start_line": 5, "line": 5}, "must precede"),
        ({"position": 99}, "Position could not"),
        ({"line": 5, "side": "right"}, "Side must be"),
        ({"line": 5, "subject_type": "file"}, "subject_type"),
        ({"line": 5, "body": " "}, "blank"),
        ({"line": 5, "body": "x" * 65_537}, "too long"),
        ({"line": "5"}, "Invalid request"),
        ({"line": 5, "start_line": None}, "Invalid request"),
    ],
)
def test_one_bad_comment_fails_the_whole_review(shared, fields, reason):
    hub, pull, api = shared
    stored = hub.reviews(pull)
    comments = [{"path": "a.py", "line": 5, "body": "Good."}, {"path": "a.py", "body": "Bad.", **fields}]
    with pytest.raises(GithubException, match=f"(?s)422.*{reason}"):
        api.create_review(body="Two findings.", event="COMMENT", comments=comments)
    assert hub.reviews(pull) == stored


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", f"{PULL}/reviews", {"event": "COMMENT"}, 422),
        ("POST", f"{PULL}/reviews", {"event": "REQUEST_CHANGES", "body": ""}, 422),
        ("POST", f"{PULL}/reviews", {"event": "COMMENT", "body": "é" * 65_536}, 200),
        ("POST", f"{PULL}/reviews", {"event": "COMMENT", "body": "x" * 65_537}, 422),
        ("POST", f"{PULL}/reviews", {"event": "PRAISE", "body": "x"}, 422),
        ("POST", f"{PULL}/reviews", {"event": "COMMENT", "body": "x", "commit": "x"}, 422),
        ("POST", f"{PULL}/reviews", "[]", 422),
        ("POST", f"{PULL}/reviews", "{", 400),
        ("POST", f"{PULL}/requested_reviewers", {"reviewers": "hubot"}, 422),
        ("POST", f"{PULL}/requested_reviewers", {"reviewers": ["octocat"]}, 422),
        ("GET", f"{PULL}/reviews?per_page=many", None, 422),
        ("GET", f"{PULL}/reviews?perpage=5", None, 422),
        ("GET", f"{PULL}/comments?direction=up", None, 422),
        ("GET", f"{PULL}/reviews/7", None, 404),
        ("GET", f"{REPO}/pulls/one", None, 404),
        ("GET", f"{REPO}/pulls/2", None, 404),
        ("GET", "/repos/octo-org/other", None, 404),
        ("DELETE", PULL, None, 404),
    ],
)
def test_a_request_is_held_to_the_description_and_the_limits(shared, method, path, body, status):
    assert send(shared[0], method, path, body)[0] == status


def test_anchors_are_judged_at_the_named_commit_from_the_merge_base(hub, pull):
    first = pull.head
    moved = hub.commit("main", {"same.py": "moved on\n"})
    hub.commit("topic", {"late.py": "late\n"})

    def post(path, commit):
        comments = [{"path": path, "line": 1, "body": "x"}]
        review = {"event": "COMMENT", "body": "x", "commit_id": commit, "comments": comments}
        return send(hub, "POST", f"{PULL}/reviews", review)[0]

    assert [post("late.py", pull.head), post("new.py", first)] == [200, 200]
    assert [post("late.py", first), post("same.py", pull.head)] == [422, 422]
    assert [post("same.py", moved), post("new.py", pull.merge_sha)] == [422, 422]
    hub.merge("topic", "main")
    assert git(hub.bare, "rev-parse", f"{pull.head}^2") == moved
    assert post("same.py", pull.head) == 422
    hub.commit("topic", {"late.py": "rewritten\n"}, start="main")
    assert post("new.py", first) == 422


def test_the_diff_ignores_the_git_configuration_around_it(hub, pull, monkeypatch, tmp_path):
    (tmp_path / "git").mkdir()
    (tmp_path / "git/attributes").write_text("* -diff\n")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("GIT_DIFF_OPTS", "--unified=0")
    files = {file.filename: file for file in remote(hub, pull).get_files()}
    assert files["a.py"].patch.startswith("@@ -2,7 +2,7 @@")


def test_a_review_without_an_event_stays_pending_and_private(hub, pull):
    _, review, _ = send(hub, "POST", f"{PULL}/reviews", {"body": "Draft."})
    assert remote(hub, pull).get_review(review["id"]).state == "PENDING"
    assert list(remote(hub, pull, login="hubot").get_reviews()) == []
    assert send(hub, "POST", f"{PULL}/reviews", {"body": "Again.", "event": "COMMENT"})[0] == 422


def test_only_someone_else_can_approve(hub, pull):
    with pytest.raises(GithubException, match="your own"):
        remote(hub, pull, login="octocat").create_review(event="APPROVE")
    assert remote(hub, pull, login="hubot").create_review(event="APPROVE").state == "APPROVED"


def test_comments_follow_their_lines_until_those_change(hub, pull):
    review = hub.add_review(pull, comments=[{"path": "a.py", "line": n, "body": "x"} for n in (5, 60)])
    hub.commit("topic", {"a.py": numbered(120, at5="FIVE\nextra", at60="sixty\nmore")})
    _, comments, _ = send(hub, "GET", f"{PULL}/comments")
    assert [(each["original_line"], each.get("line")) for each in comments] == [(5, None), (60, 61)]
    positions = [each.position for each in remote(hub, pull).get_single_review_comments(review)]
    assert [position is None for position in positions] == [True, False]


def test_files_carry_real_patches_unless_binary(shared):
    files = {file.filename: file for file in shared[2].get_files()}
    assert files.keys() == {"a.py", "b.bin", "gone.py", "link", "new.py", *ODD_NAMES}
    assert (files["a.py"].additions, files["a.py"].deletions) == (3, 2)
    assert (files["new.py"].status, files["new.py"].previous_filename) == ("renamed", "old.py")
    assert files["gone.py"].patch == "@@ -1 +0,0 @@\n-gone"
    assert files["b.bin"].patch is None
    assert all(files[name].patch == f"@@ -0,0 +1 @@\n+diff --git {name!r}" for name in ODD_NAMES)


def test_a_huge_pull_lists_3000_files_and_no_oversize_patch(tmp_path):
    with GitHubStandIn(tmp_path, validate_replies=False) as hub:
        hub.commit("main", {})
        hub.commit("topic", {"big": numbered(20_001), **{f"f{n}": "x\n" for n in range(3_000)}})
        hub.open_pull("topic")
        api = client(hub, per_page=100).get_repo(hub.repository).get_pull(1)
        files = list(api.get_files())
    assert (api.changed_files, len(files)) == (3_001, 3_000)
    assert (files[0].additions, files[0].patch) == (20_001, None)


def test_lists_come_in_linked_pages_of_30_to_100(hub, pull):
    ids = [hub.add_review(pull) for _ in range(101)]
    assert [review.id for review in remote(hub, pull).get_reviews()] == ids
    assert sum(request.path.endswith("/reviews") for request in hub.requests) == 4
    _, page, headers = send(hub, "GET", f"{PULL}/reviews?per_page=500")
    assert len(page) == 100
    assert 'page=2>; rel="next"' in headers["link"]


def test_an_unknown_revoked_or_absent_token_is_refused(hub):
    token = hub.token()
    hub.revoke(token)
    for bad in (token, "ghs_unknown"):
        with pytest.raises(BadCredentialsException):
            client(hub, bad).get_repo(hub.repository).complete()
    assert send(hub, "GET", REPO, token=False)[0] == 404
    assert send(hub, "POST", "/graphql", {"query": "{ viewer { login } }"}, token=False)[0] == 401


@pytest.mark.parametrize("endpoint", ["reviews", "requested_reviewers"])
def test_permission_is_checked_before_the_body(shared, endpoint):
    hub = shared[0]
    status, body, headers = send(hub, "POST", f"{PULL}/{endpoint}", {"x": 1}, hub.token(pull_requests="read"))
    assert (status, body["message"]) == (403, "Resource not accessible by integration")
    assert headers["x-accepted-github-permissions"] == "pull_requests=write"


def test_an_installation_learns_its_login_only_through_graphql(hub):
    assert client(hub, hub.token("hubot")).get_user().login == "hubot"
    assert send(hub, "GET", "/user")[0] == 403
    _, answer = client(hub).requester.graphql_query("query { viewer { login } }", {})
    assert answer == {"data": {"viewer": {"login": "github-actions[bot]"}}}
    assert "errors" in send(hub, "POST", "/graphql", {"query": "{ viewer { id } }"})[1]


def test_requesting_no_reviewers_changes_nothing(hub, pull):
    remote(hub, pull).create_review_request(reviewers=["hubot"])
    status, body, _ = send(hub, "POST", f"{PULL}/requested_reviewers", {"reviewers": []})
    assert (status, [each["login"] for each in body["requested_reviewers"]]) == (201, ["hubot"])


def test_githubkit_parses_the_replies_into_its_models(hub, pull):
    pull.draft, pull.title = True, "Retitled"
    comments = [{"path": "a.py", "line": 5, "body": "x"}]
    with githubkit.GitHub(hub.token(), base_url=hub.url, auto_retry=False) as kit:
        pulls, where = kit.rest.pulls, ("octo-org", "widgets", 1)
        found = pulls.get(*where).parsed_data
        review = pulls.create_review(*where, event="COMMENT", body="x", comments=comments).parsed_data
        assert (found.draft, found.title, found.head.sha) == (True, "Retitled", pull.head)
        assert pulls.list_review_comments(*where).parsed_data[0].pull_request_review_id == review.id


@pytest.mark.parametrize(
    "action", ["opened", "synchronize", "reopened", "ready_for_review", "edited", "closed"]
)
def test_events_match_the_published_webhook_schemas(shared, action):
    hub, pull, _ = shared
    schema = {"$ref": f"#/components/schemas/webhook-pull-request-{action.replace('_', '-')}"}
    assert hub.description.fault(schema, hub.event(pull, action)) is None


def test_git_needs_one_basic_header_with_the_right_permission(shared, tmp_path):
    hub, pull, _ = shared
    assert pull.head in git(tmp_path, "ls-remote", hub.clone_url, token=hub.token())
    for token, status in [(None, 401), ("ghs_unknown", 401), (hub.token(contents=None), 403)]:
        with pytest.raises(RuntimeError):
            git(tmp_path, "ls-remote", hub.clone_url, token=token)
        assert hub.git_requests[-1].status == status
    twice = ["-c", "http.extraheader=Authorization: basic eA=="]
    with pytest.raises(RuntimeError, match="Duplicate header"):
        git(tmp_path, *twice, "ls-remote", hub.clone_url, token=hub.token())


def test_a_checkout_is_the_shallow_detached_merge_commit(hub, pull, tmp_path):
    work = hub.checkout(pull, tmp_path / "work", filter="blob:none")
    assert git(work, "log", "--format=%H") == pull.merge_sha
    assert git(work, "branch", "--show-current") == ""
    assert (work / "link").readlink().name == "a.py"
    assert "extraheader" not in (work / ".git/config").read_text()
    git(work, "fetch", "--depth=1", "origin", pull.base_sha, token=hub.token())
    assert "?" in git(work, "rev-list", "--objects", "--missing=print", pull.base_sha)
    assert git(work, "show", f"{pull.base_sha}:gone.py", token=hub.token()) == "gone"
    assert hub.git_requests[-1].headers["Git-Protocol"] == "version=2"
    assert hub.requests == []


def test_a_persisted_credential_serves_a_compressed_fetch(hub, pull, tmp_path):
    work = hub.checkout(pull, tmp_path / "work", persist_credentials=True, filter="blob:none")
    sha = hub.commit("topic", {f"f{n}": f"{n}\n" for n in range(40)})
    git(work, "fetch", "origin", sha)
    git(work, "checkout", sha)
    assert (work / "f39").read_text() == "39\n"
    assert any(request.headers["Content-Encoding"] == "gzip" for request in hub.git_requests)


def test_a_push_needs_write_access_and_moves_the_pull(hub, pull, tmp_path):
    work, writer = tmp_path / "work", hub.token(contents="write")
    git(tmp_path, "clone", "--branch=topic", hub.clone_url, "work", token=writer)
    (work / "large.bin").write_bytes(random.Random(0).randbytes(1_200_000))
    git(work, "add", ".")
    git(work, "commit", "-m", "Add a large file")
    with pytest.raises(RuntimeError, match="403"):
        git(work, "push", token=hub.token())
    with pytest.raises(RuntimeError, match="hidden ref"):
        git(work, "push", "origin", "HEAD:refs/pull/1/head", token=writer)
    git(work, "push", token=writer)
    assert hub.git_requests[-1].headers["Transfer-Encoding"] == "chunked"
    assert pull.head == git(work, "rev-parse", "HEAD") == git(hub.bare, "rev-parse", "refs/pull/1/merge^2")


def test_a_forks_head_exists_only_as_the_pull_ref(hub, tmp_path):
    hub.commit("main", {"a.py": "a\n"})
    hub.commit("topic", {"a.py": "b\n"})
    pull = hub.open_pull("topic", fork=True)
    sha = hub.commit("topic", {"c.py": "c\n"})
    refs = git(tmp_path, "ls-remote", hub.clone_url, token=hub.token()).splitlines()
    assert [ref for ref in refs if sha in ref] == [f"{sha}\trefs/pull/1/head"]
    api = remote(hub, pull)
    assert (api.head.repo.full_name, api.commits) == ("octocat/widgets", 2)


def test_a_conflict_removes_the_merge_ref(hub, pull, tmp_path):
    hub.commit("main", {"a.py": numbered(120, at5="other")})
    assert remote(hub, pull).mergeable is False
    assert git(hub.bare, "for-each-ref", "refs/pull/1/merge") == ""
    with pytest.raises(ValueError, match="conflict"):
        hub.checkout(pull, tmp_path / "work")


def test_imported_commits_are_served_with_their_history(hub, shared, tmp_path):
    source, original, _ = shared
    hub.import_commit(source.bare, original.base_sha, "main")
    hub.import_commit(source.bare, original.head, "topic")
    git(tmp_path, "clone", "--branch=topic", hub.clone_url, "work", token=hub.token())
    assert git(tmp_path / "work", "log", "--format=%H").split() == [original.head, original.base_sha]


def test_faults_take_turns_and_can_strike_after_storing(hub, pull):
    hub.fail("POST", r"/reviews$", 403, times=2, skip=1, headers={"retry-after": "1"}, message="Slow down")
    hub.fail("POST", r"/reviews$", 502, after_storing=True, skip=1)
    replies = [send(hub, "POST", f"{PULL}/reviews", {"event": "COMMENT", "body": str(n)}) for n in range(5)]
    assert [request.status for request in hub.requests] == [200, 403, 403, 502, 200]
    assert (replies[1][1]["message"], replies[1][2]["retry-after"]) == ("Slow down", "1")
    assert [review["body"] for review in hub.reviews(pull)] == ["0", "3", "4"]


def test_a_fault_without_a_status_drops_the_connection(hub):
    hub.fail("GET", "widgets$", status=None)
    with pytest.raises(ConnectionError):
        send(hub, "GET", REPO)
    assert [(request.path, request.status) for request in hub.requests] == [(REPO, None)]


def test_a_callback_changes_state_once_just_before_an_answer(hub, pull):
    first = pull.head
    hub.before("GET", r"/pulls/1$", lambda: hub.commit("topic", {"late.py": "x\n"}), skip=1)
    heads = [send(hub, "GET", PULL)[1]["head"]["sha"] for _ in range(3)]
    assert heads == [first, pull.head, pull.head]
    assert pull.head != first


def test_an_added_route_gets_the_same_checks(hub):
    hub.route("GET", "/repos/{owner}/{repo}/labels", lambda call: call.page([]), needs="issues=read")
    assert send(hub, "GET", f"{REPO}/labels")[0] == 403
    assert send(hub, "GET", f"{REPO}/labels", token=hub.token(issues="read"))[:2] == (200, [])
    with pytest.raises(LookupError, match="no GET /nowhere"):
        hub.route("GET", "/nowhere", print)


@pytest.mark.parametrize(
    ("handler", "reason"),
    [
        (lambda call: {"id": 1}, "required property"),
        (lambda call: Reply({}, 202), "not described"),
        (lambda call: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_mistake_of_its_own_is_raised_on_exit(tmp_path, handler, reason):
    hub = GitHubStandIn(tmp_path)
    hub.route("GET", "/repos/{owner}/{repo}", handler)
    with pytest.raises(StandInError, match=reason), hub:
        send(hub, "GET", REPO)


def test_a_missing_description_names_the_script_that_fetches_it(tmp_path, monkeypatch):
    monkeypatch.setattr(openapi, "DESCRIPTION", tmp_path / "absent.json")
    with pytest.raises(FileNotFoundError, match="scripts/fetch-github-openapi"):
        GitHubStandIn(tmp_path)


def test_stopping_waits_for_no_idle_connection(tmp_path):
    with GitHubStandIn(tmp_path) as hub:
        idle = client(hub)
        idle.get_repo(hub.repository).complete()
        began = time.monotonic()
    assert time.monotonic() - began < 0.4
