import asyncio

import pytest

from attractor.record.faults import BudgetSpent, Fault, Outage

DOWN = Outage("The service is down.")
ON_FAIL = '[condition="outcome=fail"]'


def forked(settings="", branches="fork -> {a b} -> join"):
    return f"""a b c after fork [shape=component, {settings}] join [shape=tripleoctagon]
        start -> fork {branches} join -> after -> exit"""


@pytest.mark.parametrize(
    ("settings", "a", "b", "fork", "listed", "run"),
    [
        ("", "success", "success", "success", "a b", "success"),
        ("", "fail", "success", "partial_success", "a b", "partial_success"),
        ("", "fail", "fail", "fail", "a b", "partial_success"),
        ("error_policy=ignore", "fail", "success", "success", "b", "success"),
        ("error_policy=ignore", "fail", "fail", "fail", "", "partial_success"),
        ("error_policy=fail_fast", "hang", "fail", "fail", "b", "partial_success"),
        ("error_policy=fail_fast", "success", "fail", "fail", "a b", "partial_success"),
        ("join_policy=first_success", "hang", "success", "success", "b", "success"),
        ("join_policy=first_success", "fail", "success", "success", "a b", "success"),
        ("join_policy=first_success", Fault("No key."), "success", "success", "b a", "success"),
        ("join_policy=first_success", "fail", "fail", "fail", "a b", "partial_success"),
        ("join_policy=first_success", "partial_success", "partial_success", "fail", "a b", "partial_success"),
        ("join_policy=first_success, max_parallel=1", "success", "hang", "success", "a", "success"),
        ("survive_outage=true", "success", DOWN, "partial_success", "a b", "partial_success"),
        ("timeout=50ms", "hang", "hang", "fail", "", "partial_success"),
    ],
)
def test_a_forks_policies_decide_what_its_branches_come_to(rehearse, settings, a, b, fork, listed, run):
    play = rehearse(forked(settings))
    result = play.run(a=a, b=b)
    assert play.journal.visits["fork#1"].outcome.status == fork
    assert [item["node_id"] for item in play.contexts["after#1"]["parallel.results"]] == listed.split()
    assert result.status == run


@pytest.mark.parametrize(
    ("settings", "a", "b"),
    [
        ("", DOWN, "success"),
        ("error_policy=ignore", DOWN, "success"),
        ("survive_outage=true", DOWN, DOWN),
        ("survive_outage=true", DOWN, "fail"),
        ("survive_outage=true", BudgetSpent("Spent."), "success"),
    ],
)
def test_a_fault_in_a_branch_stops_the_run_once_the_others_have_ended(rehearse, settings, a, b):
    play = rehearse(forked(settings))
    result = play.run(a=a, b=b)
    assert (result.state, result.fault, play.route) == ("stopped", a, "a b")


def test_an_outage_that_is_survived_is_laid_to_the_node_that_it_stopped(rehearse):
    play = rehearse(forked("survive_outage=true", "a [goal_gate=true] fork -> {a b} a -> c {b c} -> join"))
    result = play.run(c=DOWN)
    assert (result.status, result.reason) == ("partial_success", 'The run went on after "c" failed.')


@pytest.mark.parametrize(
    ("settings", "act"), [("", "fail"), ("error_policy=ignore", "fail"), ("survive_outage=true", DOWN)]
)
def test_a_goal_gate_in_a_branch_holds_the_whole_run(rehearse, settings, act):
    result = rehearse(forked(settings, "c [goal_gate=true] fork -> {a b} a -> c {b c} -> join")).run(c=act)
    assert result.status == "fail"
    assert 'goal gate "c"' in result.reason


@pytest.mark.parametrize("acts", [["fail", "success"], ["success", "fail"]])
def test_a_shared_nodes_success_in_one_branch_does_not_hide_its_failure_in_another(rehearse, acts):
    result = rehearse(forked(branches="fork -> {a b} -> c -> join")).run(c=acts)
    assert (result.status, result.reason) == ("partial_success", 'The run went on after "c" failed.')


@pytest.mark.parametrize("first", ["fail", {"preferred_label": "lost"}])
def test_a_branch_that_passes_in_a_later_round_is_no_longer_a_failure(rehearse, first):
    branches = 'fork -> {a b} b -> join a -> join [condition="outcome!=lost"]'
    play = rehearse(f"{forked(branches=branches)} after -> fork {ON_FAIL}")
    assert play.run(a=[first, "success"], after=["fail", "success"]).status == "success"


@pytest.mark.parametrize("settings", ["max_visits=1", "timeout=200ms"])
def test_a_fork_that_is_cut_short_does_not_join_an_earlier_rounds_results(rehearse, settings):
    play = rehearse(
        forked(settings, f"fork -> {{a b}} -> join after -> fork {ON_FAIL} join -> exit {ON_FAIL}")
    )
    assert play.run(a=["success", "hang"], after=["fail", "success"]).status == "fail"


@pytest.mark.parametrize(
    ("rest", "route", "status"),
    [
        ("{a b} -> exit", "a b", "fail"),
        ("{a b} -> c -> exit", "a b c", "partial_success"),
        ("fork [error_policy=ignore] {a b} -> c -> exit", "a b c", "partial_success"),
        ("fork [error_policy=ignore, retry_target=c] {a b c} -> exit", "a b c", "success"),
        ("c [shape=tripleoctagon] {a b} -> c -> exit", "a b", "fail"),
    ],
)
def test_a_fork_whose_branches_all_fail_is_a_failed_node(rehearse, rest, route, status):
    play = rehearse(f"a b c fork [shape=component] start -> fork -> {{a b}} {rest}")
    assert (play.run(a="fail", b="fail").status, play.route) == (status, route)


def test_branches_keep_their_context_apart_and_their_full_results_reach_the_next_node(rehearse):
    play = rehearse(forked("max_parallel=1"))
    play.run(a={"status": "partial_success", "notes": "n" * 5000, "context_updates": {"mine": 1}})
    after = play.contexts["after#1"]
    first = after["parallel.results"][0]
    assert "mine" not in after | play.contexts["fork#1/b/b#1"]
    assert (first["notes"], first["context_updates"]) == ("n" * 5000, {"mine": 1})
    assert (after["parallel.count"], after["parallel.fan_in.best_id"]) == (2, "b")


@pytest.mark.parametrize(("settings", "most"), [("", 4), ("max_parallel=2", 2), ("max_parallel=0", 6)])
def test_no_more_branches_run_at_once_than_max_parallel(rehearse, settings, most):
    running, crowds = set(), []

    async def work(visit):
        running.add(visit.path)
        await asyncio.sleep(0.001)
        crowds.append(len(running))
        running.remove(visit.path)
        return "success"

    rehearse(forked(settings, "d e f fork -> {a b c d e f} -> join")).run(**dict.fromkeys("abcdef", work))
    assert (len(crowds), max(crowds)) == (6, most)


def test_a_branch_is_a_whole_subgraph_with_loops_and_forks_of_its_own(rehearse):
    branches = f"""inner [shape=component] meet [shape=tripleoctagon] fork -> {{a inner}}
        a -> a {ON_FAIL} inner -> {{b c}} -> meet {{a meet}} -> join"""
    play = rehearse(forked(branches=branches))
    assert play.run(a=["fail", "success"]).status == "success"
    assert sorted(play.paths) == [
        "after#1",
        "fork#1/a/a#1",
        "fork#1/a/a#2",
        "fork#1/inner/inner#1/b/b#1",
        "fork#1/inner/inner#1/c/c#1",
    ]


def test_branches_that_lead_back_to_their_fork_end_at_the_step_limit(rehearse):
    play = rehearse(f"max_steps=40 {forked()} {{a b}} -> fork {ON_FAIL}")
    assert play.run(a="fail", b="fail").state == "failed"
    assert len(play.paths) < 100
