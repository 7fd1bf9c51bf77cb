import re
import shutil
import socket
from pathlib import Path

import pytest

from attractor.evaluation.replaying.noise import Meant, first_difference
from attractor.runs.beginning import read_earlier
from tests import drifts, reviewers
from tests.checks.reproduction import trials
from tests.insight.scripts import ask, by_task, call, end
from tests.jobs.conftest import lane
from tests.jobs.review.conftest import pr
from tests.lanes import BUGGY
from tests.repositories import commit, git
from tests.standins.models import Refuse, Say

__all__ = ["lane", "pr"]
campaign = pytest.mark.campaign
ONE = 'start -> a -> exit; a [prompt="Task a."]'
TOO_LONG = Refuse(400, "prompt is too long: 250000 tokens > 200000 maximum")
DOWN = Refuse(401, "The key is wrong.")


def contents(*directories):
    return {path: path.read_bytes() for one in directories for path in one.rglob("*") if path.is_file()}


def test_a_run_is_repeated_from_its_commit_through_noise_and_changes_nothing(
    graph, record, replayed, models, project, logs
):
    noisy = "date; date -Is; mktemp; ls -l notes.txt; time sleep 0.01; git status -sb"
    change = f"echo two >> {project}/notes.txt; git -c user.name=a -c user.email=a@b commit -am More"
    steps = [
        ask(call("bash", command=noisy), call("bash", command=change)),
        end(call("read_file", path="notes.txt")),
    ]
    models.script = by_task(a=steps)
    record("run", graph(ONE))
    assert git(project, "show", "HEAD:notes.txt") == "one\ntwo"
    before, asked = contents(project, logs), len(models.requests)

    assert replayed() is None
    assert (contents(project, logs), len(models.requests)) == (before, asked)

    found = replayed("--commit", commit(project, {"notes.txt": "uno\n"}))
    assert (found["step"], found["kind"], "read_file" in found["what"]) == ("a#1", "tool_result", True)
    assert ("one" in found["recorded"], "uno" in found["replayed"]) == (True, True)


@campaign
def test_a_call_that_names_a_temporary_file_is_given_its_new_name(graph, record, replayed, models):
    def script(request):
        if not request.turn:
            return ask(call("bash", command="f=$(mktemp); echo kept > $f; echo $f"))
        name = re.search(r"/tmp/\S+", request.results[0])
        return ask(call("bash", command=f"cat {name[0]}")) if name else end()

    models.script = script
    record("run", graph(ONE))
    assert (models.requests[-1].results[0].strip(), replayed()) == ("kept", None)


def test_a_changed_pipeline_diverges_in_a_prompt_an_outcome_or_a_route(
    graph, record, replayed, attractor, models, logs
):
    flow = (
        'start -> a -> check -> exit; a [prompt="Task a."]; check [shape=parallelogram, tool_command="true"]'
    )
    models.script = by_task(a=[end()])
    record("run", graph(flow))

    def first(old, new):
        found = replayed("--pipeline", graph(flow.replace(old, new), "changed"))
        return found["step"], found["kind"], found["recorded"], found["replayed"]

    assert first('"true"', '"false"') == ("check#1", "outcome", "success.", "fail. It exited with 1.")
    assert first("check", "other") == ("other#1", "route", "check#1", "other#1")
    shown = attractor("replay", logs, "--pipeline", graph(flow.replace("Task a.", "Task b."), "changed"))
    assert "Diverges at a#1, in the prompt" in shown.stdout
    assert (shown.returncode, "recorded  Task a." in shown.stdout, "replayed  Task b." in shown.stdout) == (
        1,
        True,
        True,
    )


def test_delegates_compaction_retries_and_a_child_graph_are_repeated(graph, record, replayed, models, logs):
    graph('start -> b -> exit; b [prompt="Task b.", max_retries=1]', "child").rename(
        logs.with_name("child.dot")
    )
    models.script = by_task(
        a=[ask(call("delegate", instruction="Task d.")), TOO_LONG, ask(call("glob", pattern="*")), end()],
        d=[ask(call("write_file", path="d.txt", content="d")), Say("Written.")],
        b=[end(status="retry", notes="Not yet."), end(call("read_file", path="d.txt"))],
    )
    flow = 'start -> a -> c -> exit; a [prompt="Task a.", tools="write_file, glob, delegate"]'
    record("run", graph(f'{flow}; c [shape=folder, dot_file="child.dot"]'))
    logs.with_name("child.dot").unlink()
    assert '"dropped"' in (logs / "steps/a#1/transcript.jsonl").read_text()
    assert replayed() is None


def test_a_run_that_stopped_and_waited_is_repeated_with_its_half_done_work_and_its_answer(
    graph, record, replayed, models
):
    half = ask(call("bash", command="echo half >> notes.txt"))
    models.script = by_task(a=[half, DOWN, end(call("read_file", path="notes.txt"))], b=[end()])
    gate = 'ask [shape=hexagon, mode=freeform]; b [prompt="Task b. ${human.gate.text}"]'
    record("run", graph(f'start -> a -> ask -> b -> exit; a [prompt="Task a."]; {gate}'), code=1)
    assert replayed() is None
    record("resume", code=3)
    record("resume", "--answer", "Use tabs.")
    assert "Use tabs." in models.requests[-1].prompt
    assert replayed() is None


def test_branches_get_their_replies_in_the_recorded_order(graph, record, replayed, models):
    def adds(word, delay):
        return [ask(call("write_file", path="last.txt", content=word), delay=delay), end()]

    models.script = by_task(a=adds("a", 0.5), b=adds("b", 0))
    flow = """start -> fork -> {a b} -> join -> show -> exit
        fork [shape=component]; join [shape=tripleoctagon]
        a [prompt="Task a."]; b [prompt="Task b."]; show [shape=parallelogram, tool_command="cat last.txt"]"""
    record("run", graph(flow))
    assert replayed() is None


@campaign
def test_a_run_that_changes_code_is_proved_again_and_leaves_the_repository_alone(fixed, replayed, project):
    fixed()
    commit(project, {"stats.py": "moved = 'on'\n"})
    before = contents(project)
    assert replayed() is None
    assert contents(project) == before


@campaign
def test_the_same_steps_in_another_order_are_another_route(graph, record, replayed):
    steps = 'a [shape=parallelogram, tool_command="true"]; b [shape=parallelogram, tool_command="true"]'
    record("run", graph(f"start -> a -> b -> exit; {steps}"))
    found = replayed("--pipeline", graph(f"start -> b -> a -> exit; {steps}", "changed"))
    assert (found["kind"], found["recorded"], found["replayed"]) == ("route", "a#1", "b#1")


@campaign
def test_a_change_that_looks_like_noise_is_a_difference(graph, record, replayed, models, project):
    flow = ONE.replace("Task a.", "Task a. Wait 1.5s.")
    commit(project, {"notes.txt": "expires = 2030-01-01\n"})
    models.script = by_task(a=[end(call("bash", command="date -Ins"), call("read_file", path="notes.txt"))])
    record("run", graph(flow))
    assert replayed("--commit", commit(project, {"other.txt": "2031-01-01"})) is None
    assert (
        "2020" in replayed("--commit", commit(project, {"notes.txt": "expires = 2020-01-01\n"}))["replayed"]
    )
    assert replayed("--pipeline", graph(flow.replace("1.5s", "90.0s"), "changed"))["kind"] == "prompt"


@campaign
def test_a_pipeline_that_newly_makes_commits_leaves_no_ref(graph, record, replayed, project):
    write = 'a [shape=parallelogram, tool_command="echo a > made"]'
    record("run", graph(f"start -> a -> exit; {write}"))
    before = contents(project)
    flow = f'start -> a -> offer -> exit; offer [type="work.offer"]; {write}; a [draft=change]'
    assert replayed("--pipeline", graph(flow, "changed"))
    assert contents(project) == before


@campaign
def test_a_step_that_timed_out_does_so_again(graph, record, replayed, models, logs):
    models.script = lambda request: ask(call("glob", pattern="*"), delay=30 * request.turn)
    record("run", graph(ONE.replace('."]', '.", timeout="4s"]')), code=1)
    assert "It timed out after" in (logs / "journal.jsonl").read_text()
    assert replayed() is None


def test_a_run_without_its_transcripts_is_refused(graph, record, attractor, models, logs):
    models.script = by_task(a=[end()])
    record("run", graph(ONE))
    shutil.rmtree(logs / "steps")
    ran = attractor("replay", logs)
    assert (ran.returncode, "lacks the transcript of a#1" in ran.stderr) == (1, True)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("=== 3 passed in 0.12s ===", "==== 3 passed in 11.40s ====", True),
        ("[main 1234567] Fix", "[main 0a1b2c3] Fix", True),
        (
            "<Cart at 0x7f3a2c001d90> in /tmp/tmpab12cd_e/x",
            "<Cart at 0x7f0000001110> in /tmp/tmpzzzzzzzz/x",
            True,
        ),
        ("d6f20ded-7231-4d5b-8f25-e69adde0bac2", "12345678-aaaa-4bbb-8ccc-000000000000", True),
        ("Date: 2027-01-02", "Date: 2028-11-30", True),
        ("3 passed in 0.1s", "4 passed in 0.1s", False),
        ("app.py:12: error", "app.py:13: error", False),
        ("total 1234567", "total 1234568", False),
        ("GET /api/v1/users", "GET /api/v2/users", False),
        ("    return x", "return x", False),
        ("+    return x", "+  return x", False),
        ("a" * 63 + "0", "a" * 63 + "1", False),
        ("one", "one\ntwo", False),
        ("loss 1.2345678e-05", "loss 1.9999999e-05", False),
        ("colour 0xFF0000", "colour 0x00FF00", False),
        ("if (a === b)", "if (a = b)", False),
        ("=== 3 passed in 0.12s ===", "===== 3 passed in 1.12s =====", True),
    ],
)
def test_only_noise_is_set_aside(old, new, same):
    assert (first_difference(old, new, Meant()) is None) is same


def test_what_a_review_knew_opens_as_it_was_first_stored():
    earlier = read_earlier(Path(__file__).parents[1] / "stored/earlier-reviews-1")
    assert (len(earlier.since), [one.title for one in earlier.known]) == (40, ["Fault5"])


@campaign
def test_a_later_review_of_the_bots_is_repeated_with_what_it_knew(pr, replayed, hub, tmp_path):
    pr.open()
    pr.review(bugs=[[reviewers.finding()]])
    pr.push(bugs=[[reviewers.finding(7)]], second_look=[reviewers.drop("Fault7")])
    [earlier] = tmp_path.rglob("earlier-reviews.json")
    git(tmp_path, "clone", "--quiet", hub.store.path, "clone")
    assert replayed("--cwd", tmp_path / "clone", run=earlier.parents[1]) is None


@campaign
def test_a_review_is_repeated_with_its_reproduction(tmp_path, models, replayed):
    review = trials.Review(tmp_path, models)
    review.change()
    found = review.run([trials.finding("Floor")], [("Floor", trials.MEAN, "mean is 1")])
    assert trials.fate(found["Floor"]) == "reproduced"
    assert replayed(run=review.logs) is None
    assert replayed("--commit", "main", run=review.logs)


@campaign
def test_a_drift_review_is_repeated(project, record, replayed, models):
    commit(project, drifts.PROJECT | {f"docs/page{n}.md": f"# Page {n}\n\nWords.\n" for n in range(80)})
    models.script = drifts.script()
    record("drift")
    assert replayed() is None


@campaign
def test_a_summary_and_a_wrap_up_come_where_the_recorded_usage_put_them(
    graph, record, replayed, models, logs
):
    look = call("glob", pattern="*")
    models.script = by_task(a=[ask(look, output_tokens=900_000), Say("My notes."), end()])
    record("run", graph(ONE.replace('."]', '.", wrap_up_at="1%"]')), "--max-usd", "500")
    assert "My notes." in (logs / "steps/a#1/transcript.jsonl").read_text()
    assert replayed() is None


@campaign
def test_an_outage_that_was_retried_and_a_branch_that_lost_are_repeated(graph, record, replayed, models):
    winner = by_task(a=[end()])

    def script(request):
        if "Task b." in request.prompt:
            return ask(call("glob", pattern="*"), delay=8 * request.turn)
        return winner(request) if "did not count" in request.prompt else Refuse(503)

    models.script = script
    flow = """start -> fork -> {a b} -> join -> exit; fork [shape=component, join_policy=first_success]
        join [shape=tripleoctagon]; a [prompt="Task a.", max_retries=1]; b [prompt="Task b."]"""
    record("run", graph(flow))
    assert replayed() is None


@campaign
def test_commits_of_one_sitting_are_there_in_the_next(project, record, replayed, models, graph):
    flow = """start -> a -> one -> ask -> b -> two -> exit; ask [shape=hexagon]
        a [prompt="Task a.", draft=change]; b [prompt="Task b.", draft=change]
        one [type="work.offer"]; two [type="work.offer"]"""
    models.script = by_task(**{name: [end(call("write_file", path=name, content=name))] for name in "ab"})
    record("run", graph(flow), code=3)
    record("resume", "--answer", "b")
    assert replayed() is None


@campaign
@pytest.mark.parametrize(
    ("content", "same"), [("date -Ins", True), ("shuf -i 1-30", False), ("shuf -z -i 1-30", False)]
)
def test_a_date_in_a_drafted_file_is_noise_and_other_contents_are_not(graph, record, replayed, content, same):
    write = f'a [shape=parallelogram, draft=change, tool_command="{content} > made"]'
    record("run", graph(f'start -> a -> offer -> exit; offer [type="work.offer"]; {write}'))
    found = replayed()
    assert found is None if same else found["kind"] == "proposal"


@campaign
def test_a_recorded_command_reaches_no_network(graph, record, replayed):
    with socket.create_server(("127.0.0.1", 0)) as server:
        send = f"echo hello > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        record("run", graph(f'start -> a -> exit; a [shape=parallelogram, tool_command="{send}"]'))
        server.accept()[0].close()
        assert replayed()["kind"] == "outcome"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@campaign
def test_a_run_outside_a_repository_begins_empty(project, tmp_path, record, replayed, models):
    models.script = by_task(a=[ask(call("bash", command="ls; echo a > a.txt; pwd")), end()])
    (tmp_path / "flow.dot").write_text(f"digraph {{ {ONE} }}")
    record("run", tmp_path / "flow.dot")
    assert replayed() is None
    assert replayed("--cwd", project)["kind"] == "tool_result"


@campaign
def test_a_run_whose_worker_was_another_program_is_refused(graph, record, attractor, logs):
    record("run", graph('start -> a -> exit; a [prompt="Task a.", worker=command, worker_command="true"]'))
    ran = attractor("replay", logs)
    assert (ran.returncode, "the worker command" in ran.stderr) == (1, True)


@campaign
def test_the_bots_run_over_two_jobs_is_repeated_with_its_base_moving(lane, hub, replayed, logs, tmp_path):
    lane.label()
    lane.push({"stats.py": BUGGY.replace("sum(values) //", "int(sum(values)) //")}, "main")
    assert lane.say("/attractor approve").outputs["result"] == "proven"
    for journal in sorted(tmp_path.rglob("journal.jsonl"), key=lambda file: file.stat().st_size):
        links = [path.name for path in journal.parent.iterdir() if path.is_symlink()]
        shutil.copytree(journal.parent, logs, dirs_exist_ok=True, ignore=lambda *_, links=links: links)
    git(tmp_path, "clone", "--quiet", hub.store.path, "clone")
    assert replayed("--cwd", tmp_path / "clone") is None
