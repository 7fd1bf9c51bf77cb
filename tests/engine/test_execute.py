import asyncio

import pytest

from attractor.record.entries import Ended, Step
from attractor.record.events import RunStarted, StepStarted
from attractor.record.faults import BudgetSpent, Fault
from attractor.record.journal import Journal

LINE = "a b start -> a -> b -> exit"
TANGLE = """plan a a2 b c judge last check [goal_gate=true, retry_target=plan]
    fork, inner [shape=component] join, meet [shape=tripleoctagon] gate [shape=diamond]
    start -> plan -> fork -> {a inner} a -> a2 -> join a2 -> a [condition="outcome=fail"]
    inner -> {b c} -> meet -> join -> judge -> gate -> check -> exit
    gate -> judge [condition="context.round=1", loop_restart=true]
    check -> last [condition="outcome=fail"] last -> exit"""


async def fail_at_first(visit):
    return "fail" if visit.path.endswith("#1") else "success"


async def count_round(visit):
    return {"context_updates": {"round": visit.context.get("round", 0) + 1}}


SCRIPT = {"a2": fail_at_first, "check": fail_at_first, "judge": count_round, "c": "fail"}


def summary(result):
    return result.state, result.status, result.reason, {stage.path: stage.status for stage in result.stages}


def test_a_run_cut_off_at_any_line_resumes_to_the_same_result_and_repeats_no_step(rehearse):
    play = rehearse(TANGLE)
    unbroken = play.run(**SCRIPT)
    paths, contexts, lines = play.paths, play.contexts, play.file.read_bytes().splitlines(keepends=True)
    assert unbroken.status == "partial_success"
    for kept in range(1, len(lines) + 1):
        play.file.write_bytes(b"".join(lines[:kept]) + b'{"kind":"step","pa')
        recorded = Journal.read(play.directory).reopened(play.secrets).visits.keys()
        assert summary(play.run(**SCRIPT)) == summary(unbroken)
        assert sorted(play.paths) == sorted(set(paths) - recorded)
        assert play.contexts == {path: contexts[path] for path in play.paths}


@pytest.mark.parametrize("node", ["plan", "a2", "b", "last"])
def test_a_run_stopped_by_a_fault_resumes_to_the_same_result(rehearse, node):
    play = rehearse(TANGLE)
    stopped = play.run(**SCRIPT | {node: Fault("No key.")})
    assert stopped.state == "stopped"
    assert summary(play.run(**SCRIPT)) == summary(rehearse(TANGLE).run(**SCRIPT))
    assert not {stage.path for stage in stopped.stages if stage.status} & set(play.paths)


def test_resuming_gives_no_more_steps_and_no_fewer(rehearse):
    play = rehearse("max_steps=4 a exit start -> a -> a")
    play.run(a=["success", "success", Fault("No key.")])
    assert (play.run().state, play.paths) == ("failed", ["a#3"])
    assert (play.run().state, play.paths) == ("failed", [])


def test_the_time_cap_stops_the_run_whatever_the_nodes_timeout_and_a_higher_cap_resumes_it(rehearse):
    play = rehearse(f"{LINE} b [timeout=1h]")
    play.run(b=Fault("No key."))
    result = play.run(minutes=0.005, b="hang")
    assert (result.state, type(result.fault)) == ("stopped", BudgetSpent)
    assert "budget.minutes" in result.reason
    assert (play.run(minutes=0.004).state, play.paths) == ("stopped", [])
    assert (play.run().status, play.route) == ("success", "b")


def test_the_time_cap_stops_a_loop_that_never_waits(rehearse):
    assert rehearse("max_steps=0 a exit start -> a -> a").run(minutes=0.001).state == "stopped"


def test_a_cancelled_run_records_where_each_branch_stopped_and_can_be_resumed(rehearse):
    play = rehearse("a b fork [shape=component] start -> fork -> {a b} -> exit")

    async def cancel_midway():
        async def cancel(visit):
            task.cancel()
            return "hang"

        task = asyncio.create_task(play.start(b=cancel))
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_midway())
    assert (play.journal.ended.state, play.journal.ended.reason) == ("stopped", "The run was interrupted.")
    assert (play.run().status, play.route) == ("success", "b")


def test_a_listener_hears_each_step_begin_and_end_but_no_step_that_is_reused(rehearse):
    play = rehearse(LINE)

    def heard():
        return [(type(event).__name__, getattr(event, "path", "")) for event in play.events]

    play.run(b=Fault("No key."))
    assert play.events[:2] == [RunStarted("p", play.directory), StepStarted("start#1", routing=True)]
    assert heard()[3:] == [
        ("StepStarted", "a#1"),
        ("Step", "a#1"),
        ("StepStarted", "b#1"),
        ("Interrupted", "b#1"),
        ("Ended", ""),
    ]
    play.run()
    assert [type(event) for event in play.events] == [RunStarted, StepStarted, Step, Ended]


def test_no_secret_reaches_the_journal(rehearse):
    play = rehearse(LINE, params={"key": "hunter2-hunter2"}, secrets=["hunter2-hunter2"])
    play.run(a={"context_updates": {"seen": ["hunter2-hunter2"]}}, b=Fault("Refused: hunter2-hunter2"))
    assert "hunter2" not in play.file.read_text()
    assert "Refused: [redacted]" in play.file.read_text()
