"""Parallel branches, child graphs and the manager loop."""

import pytest

from attractor import Fault
from tests.projects import ON_FAIL, ON_SUCCESS, report, route, tool
from tests.repositories import commit
from tests.standins.models import Say


def fork(x, y, attributes=""):
    return (
        f"fork [shape=component {attributes}] join [shape=tripleoctagon] x {x} y {y} after "
        "start -> fork fork -> x -> join fork -> y -> join join -> after -> exit"
    )


def test_parallel_branches_are_whole_subgraphs_with_retries_loops_and_checkpoints(project):
    body = f"{fork('[max_retries=1]', '')} mend y -> mend {ON_FAIL} mend -> y"
    script = {"x": ["retry", "success"], "y": ["fail", "success"], "mend": [Fault("No power."), "success"]}
    assert project.play(body, script).state == "stopped"
    assert project.resume().status == "success"
    assert {node: len(seen) for node, seen in project.visits.items()} == {
        "x": 2,
        "y": 2,
        "mend": 2,
        "after": 1,
    }


def test_parallel_branches_answer_to_their_goal_gates(project):
    result = project.play(fork("[goal_gate=true]", ""), {"x": "fail"})
    assert (result.status, 'goal gate "x"' in result.reason) == ("fail", True)


@pytest.mark.parametrize(("isolation", "seen"), [("shared", "x.txt\ny.txt\n"), ("worktree", "y.txt\n")])
def test_parallel_branches_share_the_checkout_unless_each_has_a_worktree(project, isolation, seen):
    commit(project.directory, {"README": "Hello.\n"})
    body = fork(tool("touch x.txt"), tool("touch y.txt; ls *.txt"), f"max_parallel=1, isolation={isolation}")
    result = project.play(body)
    assert result.context["parallel.results"][1]["context_updates"]["tool.output"] == seen
    assert (result.status, project.read("x.txt"), project.read("y.txt")) == ("success", "", "")


@pytest.mark.parametrize(
    ("policy", "x", "status", "text"),
    [
        ("", "echo y > file", "success", "y\n"),
        ("", "echo x > file; false", "partial_success", "y\n"),
        ("join_policy=first_success, max_parallel=1", "echo x > file", "success", "x\n"),
    ],
)
def test_parallel_branches_in_worktrees_merge_only_what_passed_and_agrees(project, policy, x, status, text):
    project.add("file", "base\n")
    result = project.play(fork(tool(x), tool("echo y > file"), f"isolation=worktree {policy}"))
    assert project.read("file") == text
    assert result.status == status


def test_parallel_branches_that_conflict_fail_their_join_and_change_nothing(project):
    project.add("file", "base\n")
    body = fork(tool("echo x > file"), tool("echo y > file"), "isolation=worktree")
    result = project.play(f"{body} join -> exit {ON_FAIL}")
    assert (result.status, "conflict in file" in result.reason) == ("fail", True)
    assert project.read("file") == "base\n"


@pytest.mark.parametrize(
    ("policy", "script"),
    [
        ("join_policy=first_success", dict.fromkeys("xy", "partial_success")),
        ("error_policy=fail_fast, max_parallel=1", {"y": "fail"}),
    ],
)
def test_parallel_branches_that_miss_their_forks_policy_fail_their_join(project, policy, script):
    result = project.play(fork("", "", policy), script)
    assert (project.visits["after"][0]["outcome"], result.status) == ("fail", "partial_success")


def test_parallel_branches_keep_their_worktrees_while_a_gate_waits(project):
    body = fork(tool("echo draft > x.txt"), tool("touch y.txt"), "isolation=worktree")
    more = f"ask [shape=hexagon] use {tool('cp x.txt copy.txt')} x -> ask [weight=1] ask -> use -> join"
    assert project.play(f"{body} {more}").state == "waiting"
    assert list(project.directory.iterdir()) == []
    assert project.resume(answer="use").status == "success"
    assert (project.read("copy.txt"), project.read("y.txt")) == ("draft\n", "")


def test_parallel_branches_each_bring_their_full_result_to_the_node_after_the_join(project):
    long = " ".join(f"finding-{number}" for number in range(1_200))
    script = {"x": Say(long), "y": report("fail", notes="No access.", context_updates={"score": 2})}
    result = project.run(fork("", ""), script)
    prompt = project.prompt("after")
    assert [text for text in (long, "y: fail", "No access.", "score = 2") if text not in prompt] == []
    assert (result.status, "score" in result.context) == ("partial_success", False)


def test_a_child_graph_gets_the_context_its_settings_and_its_own_goal_and_gives_back_its_result(project):
    project.add("lib/child.dot", 'goal="Pack $item" inner start -> inner -> exit')
    result = project.play(
        'goal=Ship sub [shape=folder, dot_file="lib/child.dot", context.item="$size box"] after '
        'start -> sub sub -> after [condition="outcome=packed"] after -> exit',
        {"inner": {"preferred_label": "packed", "context_updates": {"grams": 20}}},
        params={"size": "big"},
    )
    [inner], [after] = project.visits["inner"], project.visits["after"]
    assert (inner["goal"], inner["size"], result.status) == ("Pack big box", "big", "success")
    assert (after["goal"], after["grams"], "item" in after) == ("Ship", 20, False)


def test_a_child_graph_that_fails_is_a_failed_node(project):
    project.add("child.dot", "inner start -> inner -> exit")
    body = f'sub [shape=folder, dot_file="child.dot"] b start -> sub -> exit sub -> b {ON_FAIL} b -> exit'
    assert route(project.play(body, {"inner": "fail"})) == "inner sub b"


def test_a_child_graph_that_includes_itself_is_refused(project):
    project.add("again.dot", body := 'sub [shape=folder, dot_file="again.dot"] start -> sub -> exit')
    with pytest.raises(Fault, match="includes itself"):
        project.play(body)


def test_a_child_graph_that_includes_itself_through_a_variable_stops_at_the_depth_limit(project):
    project.add("again.dot", body := 'sub [shape=folder, dot_file="$file"] start -> sub -> exit')
    result = project.play(body, params={"file": "again.dot"})
    assert (result.state, "more than 16 deep" in result.reason) == ("stopped", True)


def supervised(attributes=""):
    return f'stack.child_dotfile="child.dot" boss [shape=house {attributes}] start -> boss -> exit'


DONE = {"context_updates": {"done": "yes"}}
UNTIL_DONE = 'manager.stop_condition="context.done=yes", manager.max_cycles=2'


@pytest.mark.parametrize(("act", "child"), [("success", "completed"), ("fail", "failed")])
def test_the_manager_loop_runs_its_child_once_and_ends_as_that_does(project, act, child):
    project.add("child.dot", "a start -> a -> exit")
    result = project.play(supervised(), {"a": act})
    assert (result.status, result.context["stack.child.status"], route(result)) == (act, child, "a boss")


@pytest.mark.parametrize(
    ("first", "script", "taken", "status"),
    [
        ("", {"a": DONE}, "a boss", "success"),
        ("", {"b": ["success", DONE]}, "a b a b boss", "success"),
        ("", {}, "a b a b boss", "fail"),
        ("goal_gate=true", {"a": "fail", "b": DONE}, "a b boss", "fail"),
    ],
)
def test_the_manager_loop_goes_on_until_its_stop_condition_or_its_last_cycle(
    project, first, script, taken, status
):
    project.add("child.dot", f"a [{first}] b start -> a -> b -> exit")
    result = project.play(supervised(UNTIL_DONE), script)
    assert (route(result), result.status) == (taken, status)


def test_the_manager_loop_does_not_stop_its_child_for_a_value_from_before_it(project):
    project.add("child.dot", "a start -> a -> exit")
    script = {"a": {"context_updates": {"done": "no"}}}
    result = project.play(supervised(UNTIL_DONE), script, params={"done": "yes"})
    assert (route(result), result.status) == ("a a boss", "fail")


def test_the_manager_loop_steers_the_nodes_behind_its_first_edge_and_goes_on_by_the_next(project):
    result = project.run(
        'boss [shape=house, manager.actions="observe,steer", manager.max_cycles=3] work sum '
        f"start -> boss -> work work -> exit {ON_SUCCESS} boss -> sum -> exit",
        {"work": [report("fail", notes="The port is taken."), report()]},
    )
    assert (result.status, route(result)) == ("success", "work work boss sum")
    assert "The port is taken." in project.prompt("work", 1)
    assert result.context["manager.cycles"] == 2


def test_the_manager_loop_runs_its_child_in_the_directory_that_it_names(project):
    project.add("child.dot", f"a {tool('touch made')} start -> a -> exit")
    project.add("site/index", "")
    assert project.play(supervised("stack.child_workdir=site")).status == "success"
    assert project.read("site/made") == ""
