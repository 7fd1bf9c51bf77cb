import json

from tests import lanes, reviewers


def test_the_demo_replays_an_issue_and_a_review_without_a_key_and_says_so(attractor, tmp_path):
    ran = attractor("demo", "--logs-root", tmp_path / "run")
    assert ran.returncode == 0, ran.stderr
    assert "replays recorded, model-written replies" in ran.stdout
    assert "A deliberate cheat passes the tests" in ran.stderr
    for shown in (
        "A deliberate cheat fails them",
        "Commits (proven)",
        "orders/store.py:17",
        "orders/web.py:12",
    ):
        assert shown in ran.stdout
    entries = [json.loads(line) for path in tmp_path.glob("run/**/transcript.jsonl") for line in path.open()]
    assert {entry["error"] for entry in entries if entry["kind"] == "result"} == {False}


def test_the_demo_uses_the_model_when_there_is_a_key(attractor, models):
    unable = lanes.act(label="cannot_reproduce", text="All 25 are shown.")
    models.script = lambda request: (
        unable if lanes.role(request) == "write_test" else reviewers.script()(request)
    )
    ran = attractor("demo", "--json", **models.environment("anthropic"))
    shown = json.loads(ran.stdout)
    assert (ran.returncode, shown["issue"]["report"]["ending"], shown["findings"]) == (
        1,
        "cannot_reproduce",
        [],
    )
    assert ("replays" in ran.stderr, len(models.requests)) == (False, 5)
