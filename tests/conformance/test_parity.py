"""The Attractor spec's parity matrix (11.12), a test for each row in order, and its smoke test (11.13)."""

import asyncio
import json
from itertools import pairwise

import pytest

from attractor import Answers, Dot, Fault, GraphError, Recording
from tests.projects import ON_FAIL, ON_SUCCESS, report, route, tool, write


def found(linted):
    return {(item.rule, item.severity) for item in linted.diagnostics}


def test_a_linear_pipeline_is_parsed(project):
    graph = project.lint("start [shape=Mdiamond] A B done [shape=Msquare] start -> A -> B -> done").graph
    assert [node.type for node in graph.nodes.values()] == ["start", "codergen", "codergen", "exit"]
    assert [(edge.source, edge.target) for edge in graph.edges] == [("start", "A"), ("A", "B"), ("B", "done")]


def test_a_graphs_goal_and_label_are_parsed(project):
    graph = project.lint('graph [goal="Sort the mail"] label="Post room" start -> exit').graph
    assert (graph.attributes["goal"], graph.attributes["label"]) == ("Sort the mail", "Post room")


def test_attributes_on_several_lines_are_parsed(project):
    graph = project.lint('a [\n label="Sort",\n prompt="One\ntwo",\n timeout=9s\n] start -> a -> exit').graph
    assert graph.nodes["a"].attributes == {"label": "Sort", "prompt": "One\ntwo", "timeout": "9s"}


def test_a_missing_start_is_an_error(project):
    assert ("start_node", "error") in found(project.lint("a a -> exit"))
    with pytest.raises(GraphError, match="start"):
        project.play("a a -> exit")


def test_a_missing_exit_is_an_error(project):
    assert ("terminal_node", "error") in found(project.lint("a start -> a"))
    with pytest.raises(GraphError, match="exit"):
        project.play("a start -> a")


def test_an_orphan_is_a_warning(project):
    linted = project.lint("orphan start -> exit")
    assert ("reachability", "warning") in found(linted)
    assert linted.errors == []


def test_three_nodes_in_a_line_run_in_turn(project):
    result = project.run("a b c start -> a -> b -> c -> exit")
    assert (result.status, route(result), list(project.requests)) == ("success", "a b c", ["a", "b", "c"])


@pytest.mark.parametrize(("command", "taken"), [("true", "check ship"), ("false", "check mend")])
def test_success_and_failure_take_their_own_edges(project, command, taken):
    result = project.play(
        f"check {tool(command)} ship mend start -> check "
        f"check -> ship {ON_SUCCESS} check -> mend {ON_FAIL} ship -> exit mend -> exit"
    )
    assert (result.status, route(result)) == ("success", taken)


@pytest.mark.parametrize(("third", "status"), [("success", "success"), ("retry", "fail")])
def test_two_retries_give_three_attempts(project, third, status):
    result = project.play("a [max_retries=2] start -> a -> exit", {"a": ["retry", "retry", third]})
    assert (result.status, len(project.visits["a"])) == (status, 3)


@pytest.mark.parametrize(
    ("target", "taken", "status"), [("retry_target=a", "a b a b", "success"), ("", "a b", "fail")]
)
def test_an_unmet_goal_gate_blocks_the_exit(project, target, taken, status):
    body = f"a [goal_gate=true {target}] b start -> a -> b -> exit a -> b {ON_FAIL}"
    result = project.play(body, {"a": ["fail", "success"]})
    assert (route(result), result.status) == (taken, status)


def test_met_goal_gates_allow_the_exit(project):
    result = project.play("a, b [goal_gate=true] start -> a -> b -> exit", {"a": "partial_success"})
    assert (result.status, route(result)) == ("success", "a b")


def test_a_human_gate_offers_its_edges_and_takes_the_one_chosen(project):
    person = Recording(Answers("h"))
    result = project.play(
        'ask [shape=hexagon, label="Send it?"] send hold start -> ask '
        'ask -> send [label="[S] Send"] ask -> hold [label="[H] Hold"] send -> exit hold -> exit',
        interviewer=person,
    )
    [(question, _)] = person.heard
    assert (question.text, question.options) == ("Send it?", "[S] Send, [H] Hold")
    assert route(result) == "ask hold"
    assert (result.context["human.gate.selected"], result.context["human.gate.label"]) == ("H", "[H] Hold")


def test_a_condition_beats_a_weight(project):
    body = f"x y start -> x [weight=99] start -> y {ON_SUCCESS} x -> exit y -> exit"
    assert route(project.play(body)) == "y"


def test_the_heavier_plain_edge_is_taken(project):
    assert route(project.play("x y start -> x [weight=1] start -> y [weight=2] x -> exit y -> exit")) == "y"


def test_equal_edges_go_by_the_name_of_their_target(project):
    assert route(project.play("y x start -> y start -> x x -> exit y -> exit")) == "x"


def test_the_next_node_sees_a_context_update(project):
    project.play("a b start -> a -> b -> exit", {"a": {"context_updates": {"parcels": 3}}})
    assert project.visits["b"][0]["parcels"] == 3


def test_a_resumed_run_comes_to_the_same_result(project):
    body, first = "a b c start -> a -> b -> c -> exit", {"context_updates": {"parcels": 3}}
    unbroken = project.play(body, {"a": first})
    project.visits.clear()
    assert project.play(body, {"a": first, "b": [Fault("No power."), "success"]}).state == "stopped"
    resumed = project.resume()
    assert (resumed.status, route(resumed), resumed.context) == ("success", route(unbroken), unbroken.context)
    assert len(project.visits["a"]) == 1


def test_a_stylesheet_sets_the_model_by_shape(project):
    project.run(
        'model_stylesheet="box { llm_model: gpt-4o-mini } * { llm_model: o3 }" '
        'a [shape=box] b [llm_model="gpt-4.1"] start -> a -> b -> exit'
    )
    assert [request.model for request in project.models.requests] == ["gpt-4o-mini", "gpt-4.1"]


def test_the_goal_is_filled_into_a_prompt(project):
    project.run('goal="sort the mail" a [prompt="Plan how to $goal."] start -> a -> exit')
    assert project.prompt("a").endswith("Plan how to sort the mail.")


def test_branches_run_side_by_side_and_are_joined(project):
    everyone = asyncio.Barrier(3)

    async def meet(visit):
        await everyone.wait()
        return "success"

    result = project.play(
        "fork [shape=component] join [shape=tripleoctagon] x, y, z [timeout=5s] after "
        "start -> fork fork -> x -> join fork -> y -> join fork -> z -> join join -> after -> exit",
        dict.fromkeys("xyz", meet),
    )
    [seen] = project.visits["after"]
    assert result.status == "success"
    assert [branch["node_id"] for branch in seen["parallel.results"]] == ["x", "y", "z"]
    assert seen["parallel.fan_in.best_id"] == "x"


def test_a_custom_handler_runs_its_nodes(project):
    result = project.play(
        "a [type=weigh, grams=20] start -> a -> exit",
        node_types={"weigh": lambda visit: {"postage": 2 * int(visit.node.attributes["grams"])}},
    )
    assert (result.status, result.context["postage"]) == ("success", 40)


def test_a_pipeline_of_twelve_nodes_finishes(project):
    names = [f"n{number}" for number in range(12)]
    edges = " ".join(f"{a} -> {b}" for a, b in pairwise(["start", *names, "exit"]))
    result = project.play(f"{' '.join(names)} {edges}")
    assert (result.status, route(result).split()) == ("success", names)


def test_a_plan_is_built_and_reviewed_and_leaves_its_logs_and_checkpoint(project):
    pipeline = Dot(f"""digraph smoke {{
        goal = "a script that prints the date"
        start  [shape=Mdiamond]
        sketch [prompt="Outline $goal."]
        build  [prompt="Follow the outline.", goal_gate=true]
        read   [prompt="Look for mistakes."]
        done   [shape=Msquare]
        start -> sketch -> build
        build -> read   {ON_SUCCESS}
        build -> sketch {ON_FAIL}
        read -> done    {ON_SUCCESS}
        read -> build   {ON_FAIL}
    }}""")
    linted = project.lint(pipeline)
    assert (len(linted.graph.nodes), len(linted.graph.edges), linted.errors) == (5, 6, [])

    result = project.run(pipeline, {"build": write({"today.sh": "date\n"}), "read": report(text="Sound.")})

    assert (result.status, route(result)) == ("success", "sketch build read")
    assert project.read("today.sh") == "date\n"
    for node in ("sketch", "build", "read"):
        assert (project.logs / node / "prompt.md").read_text() == project.prompt(node)
        assert json.loads((project.logs / node / "status.json").read_text())["outcome"] == "success"
    assert (project.logs / "read/response.md").read_text() == "Sound."
    checkpoint = json.loads((project.logs / "checkpoint.json").read_text())
    assert checkpoint["current_node"] == "done"
    assert checkpoint["completed_nodes"] == ["start", "sketch", "build", "read"]
