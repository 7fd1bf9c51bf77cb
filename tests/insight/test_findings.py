import json
import shutil

import pytest

from tests.insight.scripts import ask, by_task, call, end
from tests.standins.models import Refuse

FLOW = """start -> plan -> fix -> check; check -> exit [condition="outcome=success"]
    check -> fix [condition="outcome=fail"]; plan [prompt="Task plan.", max_retries=1]
    fix [prompt="Task fix."]; check [shape=parallelogram,
    tool_command="test -e done || { echo $(date -Ins) $(mktemp) is absent; exit 1; }"]"""


@pytest.fixture
def findings(attractor):
    def run(*places):
        ran = attractor("trace", "--findings", "--json", *places)
        assert ran.returncode == 0, ran.stderr
        shown = json.loads(ran.stdout)
        shown["loss"] = {(one["kind"], one["subject"]): one for one in shown["losses"]}
        return shown

    return run


def spent(logs, *paths):
    entries = map(json.loads, (logs / "journal.jsonl").read_text().splitlines())
    return [one["usage"]["usd"] for one in entries if one["kind"] == "spent" and one["path"] in paths]


def test_losses_are_priced_and_failures_that_are_alike_are_one(
    graph, record, models, findings, attractor, logs, tmp_path
):
    look = ask(call("read_file", path="notes.txt"))
    models.script = by_task(
        plan=[end(status="retry"), Refuse(401), look, look, ask(call("read_file", path="no/a.py")), end()],
        fix=[
            ask(call("read_file", path="b.txt"), call("bash", command="nonesuch")),
            end(),
            end(),
            end(call("bash", command="touch done")),
        ],
    )
    record("run", graph(FLOW), code=1)
    record("resume")

    shown = findings(logs)
    rework = shown["loss"]["rework", "check"]
    assert (rework["times"], rework["usd"]) == (
        2,
        pytest.approx(sum(spent(logs, "fix#2", "fix#3")), abs=1e-6),
    )
    assert {place["step"] for place in rework["steps"]} == {"check#1", "check#2"}
    [cut] = (one for one in shown["losses"] if one["kind"] == "cut_off")
    assert cut["usd"] == pytest.approx(spent(logs, "plan#1")[0], abs=1e-6)
    assert shown["loss"]["repeated_call", "read_file"]["times"] == 1
    assert shown["loss"]["failed_call", "bash"]["times"] == 1
    assert [(one["subject"], one["times"], one["recovered"]) for one in shown["failures"]] == [
        ("check", 2, {"it passed after fix": 2}),
        ("read_file", 2, {"its step passed without it": 2}),
        ("bash", 1, {"its step passed without it": 1}),
        ("the run", 1, {"it was resumed": 1}),
    ]

    for name in ("a/run", "b/run", "broken"):
        shutil.copytree(logs, tmp_path / "runs" / name, symlinks=True)
    (tmp_path / "runs/broken/journal.jsonl").write_text("nonsense\n")
    shutil.rmtree(tmp_path / "runs/b/run/steps")
    many = findings(tmp_path / "runs", logs, logs)
    assert (many["runs"], many["without_transcripts"], len(many["unread"])) == (3, 1, 1)
    assert (many["failures"][0]["times"], many["failures"][0]["runs"]) == (6, 3)
    text = attractor("trace", "--findings", tmp_path / "runs").stdout
    assert "check failed, and work was done again: 4 times in 2 runs" in text
    assert "1 run could not be read" in text


@pytest.mark.campaign
def test_a_retry_a_cap_and_a_cache_that_is_missed_are_found(graph, record, models, findings, logs):
    look = ask(call("glob", pattern="*"))
    models.script = by_task(a=[end(status="retry"), end()], b=[look, look])
    flow = f"""start -> a -> b -> exit; a [prompt="Task a.", max_retries=1]
        b [prompt="Task b. {"word " * 9000}", max_agent_turns=2]"""
    record("run", graph(flow), code=1)
    shown = findings(logs)
    assert shown["loss"]["retry", "a"]["usd"] == pytest.approx(spent(logs, "a#1")[0], abs=1e-6)
    assert ("cap", "b") in shown["loss"]
    assert "cache_miss" not in {one["kind"] for one in shown["losses"]}

    transcript = logs / "steps/b#1/transcript.jsonl"
    entries = list(map(json.loads, transcript.read_text().splitlines()))
    usage = [one for one in entries if one["kind"] == "reply"][1]["usage"]
    missed = usage["cache_read"]
    usage |= {"input": usage["input"] + missed, "cache_read": 0}
    transcript.write_text("".join(f"{json.dumps(one)}\n" for one in entries))
    [miss] = (one for one in findings(logs)["losses"] if one["kind"] == "cache_miss")
    assert (miss["tokens"], miss["usd"] > 0) == (pytest.approx(missed, rel=0.01), True)


def test_a_directory_without_runs_is_refused(attractor, project):
    ran = attractor("trace", "--findings", project)
    assert (ran.returncode, "holds no run" in ran.stderr) == (1, True)
