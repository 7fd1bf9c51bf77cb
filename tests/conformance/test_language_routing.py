"""Where a run goes, what it comes to, and what ends it."""

import asyncio
import json

import pytest

from attractor import Fault, events
from attractor.runs.sources import SHIPPED
from tests.projects import ON_FAIL, ON_SUCCESS, report, route, tool
from tests.standins.models import Refuse, Say

ON_RETRY = '[condition="outcome=retry"]'
X_OR_Y = "x y x -> exit y -> exit"


@pytest.mark.parametrize(
    ("act", "taken"), [("success", "a x"), ("fail", "a y"), ({"preferred_label": "Odd"}, "a z")]
)
def test_a_diamond_passes_on_the_outcome_and_label_before_it(project, act, taken):
    result = project.play(
        f"a z d [shape=diamond] {X_OR_Y} start -> a -> d d -> x {ON_SUCCESS} d -> y {ON_FAIL} "
        'd -> z [condition="preferred_label=Odd", weight=1] z -> exit',
        {"a": act},
    )
    assert (route(result), result.status) == (taken, "success")


@pytest.mark.parametrize(
    ("word", "act", "holds"),
    [
        ("SUCCESS", "success", True),
        ("Fail", "fail", True),
        ("success", {"preferred_label": "port"}, True),
        ("fail", {"preferred_label": "fail"}, False),
        ("success", "partial_success", False),
        ("port", {"preferred_label": "port"}, True),
        ("port", "success", False),
    ],
)
def test_outcome_compares_a_status_word_with_the_status_and_any_other_with_the_label(
    project, word, act, holds
):
    body = f'a {X_OR_Y} start -> a a -> y [condition="outcome={word}"] a -> x'
    assert route(project.play(body, {"a": act})) == ("a y" if holds else "a x")


def test_outcome_reported_as_a_custom_word_is_a_success_with_that_label(project):
    result = project.run('a start -> a a -> exit [condition="outcome=port"]', {"a": report("port")})
    assert (result.status, result.stages[0].label) == ("success", "port")


WAYS_OUT = {
    "matched": f"a -> matched {ON_FAIL}",
    "sorted": f"d [shape=diamond] a -> d d -> sorted {ON_FAIL}",
    "target": "a [retry_target=target]",
    "fallback": "a [fallback_retry_target=fallback]",
    "plain": "a -> plain [weight=9]",
}


@pytest.mark.parametrize("first", range(len(WAYS_OUT) + 1))
def test_after_fail_the_first_way_out_is_taken_or_else_the_run_fails(project, first):
    ways = list(WAYS_OUT.items())[first:]
    offered = " ".join(f"{name} {way} {name} -> exit" for name, way in ways)
    result = project.play(f"a start -> a a -> exit {ON_SUCCESS} {offered}", {"a": "fail"})
    assert route(result).split()[1:] == [name for name, _ in ways[:1]]
    assert (result.state == "failed") == (not ways)


def test_no_edge_to_take_fails_a_successful_run_and_names_what_it_tried(project):
    result = project.play(
        f'a {X_OR_Y} start -> a a -> x [condition="context.size=big"] a -> y {ON_FAIL}',
        {"a": {"context_updates": {"size": "small"}}},
    )
    assert result.status == "fail"
    assert '"x" needs context.size=big; "y" needs outcome=fail' in result.reason
    assert 'context.size was "small", outcome was "success"' in result.reason


@pytest.mark.parametrize(
    ("edges", "status"),
    [
        (f"a -> exit {ON_FAIL}", "fail"),
        ("a -> exit", "fail"),
        ("a -> d -> exit", "fail"),
        ("a -> b -> exit", "partial_success"),
        ("a -> d -> b -> exit", "partial_success"),
        (f"a -> d d -> b {ON_FAIL} b -> exit", "success"),
        (f"a -> b {ON_FAIL} b -> exit", "success"),
        (f"a -> b -> a a -> exit {ON_SUCCESS}", "success"),
    ],
)
def test_the_result_at_the_exit_shows_a_last_failure_or_one_that_was_walked_past(project, edges, status):
    result = project.play(f"a b d [shape=diamond] start -> a {edges}", {"a": ["fail", "success"]})
    assert (result.status, '"a"' in result.reason) == (status, status != "success")


def test_the_result_at_the_exit_shows_a_failure_that_a_child_graph_walked_past(project):
    project.add("child.dot", "a b start -> a -> b -> exit")
    result = project.play(
        'sub [shape=folder, dot_file="child.dot"] c start -> sub -> c -> exit', {"a": "fail"}
    )
    assert (result.status, '"sub"' in result.reason) == ("partial_success", True)


RESCUED = f"a rescue start -> a -> exit a -> rescue {ON_FAIL} rescue -> exit"


def test_faults_such_as_a_missing_key_refuse_the_run_before_its_first_node(project):
    with pytest.raises(Fault, match="OPENAI_API_KEY"):
        project.run(RESCUED, environment=project.environment)
    assert project.heard(events.StepStarted) == []


@pytest.mark.parametrize(
    ("reply", "cap", "cause"),
    [(Refuse(401), 5, "refused the key"), (Refuse(503), 5, "HTTP 503"), (Say("Unheard."), 0.0001, "cap of")],
)
def test_faults_take_no_edge_and_the_run_can_be_resumed(project, reply, cap, cause):
    stopped = project.run(RESCUED, {"a": reply}, max_usd=cap)
    assert (stopped.state, route(stopped), stopped.stages[0].status) == ("stopped", "a", None)
    assert cause in stopped.reason
    resumed = project.resume({}, max_usd=5)
    assert (resumed.status, route(resumed)) == ("success", "a")


def test_faults_such_as_a_broken_sandbox_take_no_edge(project, tmp_path):
    (broken := tmp_path / "bin/bwrap").parent.mkdir()
    broken.write_text("#!/bin/sh\necho 'bwrap: no permission' >&2; exit 1\n")
    broken.chmod(0o755)
    project.environment["PATH"] = f"{broken.parent}:{project.environment['PATH']}"
    with pytest.raises(Fault, match="sandbox"):
        project.play(f"{RESCUED} a {tool('true')}")
    assert not project.visits


@pytest.mark.parametrize(
    ("act", "attempts", "status"),
    [("retry", 2, "success"), (ConnectionResetError("gone"), 2, "success"), ("fail", 1, "fail")],
)
def test_max_retries_repeats_a_retry_or_a_transient_error_and_never_a_failure(project, act, attempts, status):
    result = project.play("a [max_retries=3] start -> a -> exit", {"a": [act, "success"]})
    assert (len(project.visits["a"]), result.status) == (attempts, status)


def test_max_retries_outlasts_an_outage(project):
    result = project.run("a [max_retries=1] start -> a -> exit", {"a": [*[Refuse(503)] * 5, report()]})
    assert (result.status, len(project.heard(events.StepRetrying))) == ("success", 1)


def test_max_retries_repeats_a_missed_must_write(project):
    command = "if [ -e tried ]; then echo here > out; else touch tried; fi"
    result = project.play(f"a {tool(command, 'must_write=out, max_retries=1')} start -> a -> exit")
    assert (result.status, project.read("out")) == ("success", "here\n")


@pytest.mark.parametrize(
    ("edges", "taken", "status"),
    [
        (f"a -> x {ON_FAIL} a -> y {ON_RETRY}", "a y", "retry"),
        (f"a -> d d -> x {ON_FAIL} d -> y {ON_RETRY}", "a y", "retry"),
        (f"a -> x {ON_FAIL}", "a x", "fail"),
    ],
)
def test_max_retries_run_out_into_an_edge_for_retry_before_they_become_a_failure(
    project, edges, taken, status
):
    result = project.play(f"a d [shape=diamond] {X_OR_Y} start -> a {edges}", {"a": "retry"})
    assert (route(result), result.stages[0].status) == (taken, status)


GOAL = "a [goal_gate=true] start -> a -> exit"


@pytest.mark.parametrize("reply", [report(), Say('All pass.\n```json\n{"status": "success"}\n```')])
def test_verdicts_of_a_model_meet_a_goal_gate(project, reply):
    assert (project.run(GOAL, {"a": reply}).status, len(project.requests["a"])) == ("success", 1)


@pytest.mark.parametrize(
    ("attributes", "answer", "status"),
    [
        (tool("true"), None, "success"),
        (tool("false"), None, "fail"),
        (tool("""echo '{"outcome": "fail"}' > "$ATTRACTOR_STATUS_FILE" """), None, "fail"),
        ("[type=check]", None, "success"),
        ("[shape=hexagon, mode=yes_no]", "yes", "success"),
        ("[shape=hexagon, mode=yes_no]", "no", "fail"),
    ],
)
def test_verdicts_of_a_command_a_check_or_a_person_decide_a_goal_gate(project, attributes, answer, status):
    result = project.play(
        f"{GOAL} a {attributes} b a -> b {ON_FAIL} b -> exit",
        node_types={"check": lambda visit: None},
        interviewer=lambda question: answer,
    )
    assert result.status == status


def test_verdicts_are_asked_for_once_when_prose_meets_a_goal_gate(project):
    result = project.run(GOAL, {"a": [Say("All 12 tests pass."), report(text="Done.")]})
    assert "call report_outcome" in project.prompt("a", 1)
    assert (result.status, result.context["last_response"]) == ("success", "All 12 tests pass.\n\nDone.")


@pytest.mark.parametrize(
    ("more", "requests"), [("", 2), ("max_retries=1", 4), ("allow_partial=true, auto_status=true", 2)]
)
def test_verdicts_are_never_made_of_prose_at_a_goal_gate(project, more, requests):
    result = project.run(f"{GOAL} a [{more}]", {"a": Say("Success! Everything passed.")})
    assert (result.status, len(project.requests["a"])) == ("fail", requests)
    assert "no verdict" in result.reason


def test_verdicts_are_never_made_of_prose_that_a_diamond_passes_on_to_a_goal_gate(project):
    assert project.run("a d [shape=diamond, goal_gate=true] start -> a -> d -> exit").status == "fail"


def test_loop_restart_goes_on_in_the_same_run_with_its_context_and_each_visits_logs(project):
    result = project.play(
        f"a count {tool('echo $iteration $kept')} start -> a -> count count -> a [loop_restart=true] "
        'count -> exit [condition="context.iteration=2"]',
        {"a": [{"context_updates": {"kept": "still"}}, "success"]},
    )
    logs = [(project.logs / f"steps/count#{visit}/output.txt").read_text() for visit in (1, 2, 3)]
    assert (result.status, logs) == ("success", ["0 still\n", "1 still\n", "2 still\n"])
    assert len(project.heard(events.RunStarted)) == 1


@pytest.mark.parametrize(("setting", "limit"), [("", 150), ("max_steps=7", 7)])
def test_endless_loops_end_at_a_step_limit(project, setting, limit):
    result = project.play(f"{setting} a start -> a -> a a -> exit {ON_FAIL}")
    assert (result.status, len(project.visits["a"])) == ("fail", limit - 1)
    assert f"limit of {limit} steps" in result.reason


def test_endless_loops_fail_a_node_past_its_max_visits(project):
    result = project.play(f"a [max_visits=2] start -> a -> a a -> exit {ON_FAIL}")
    assert (result.status, len(project.visits["a"]), "max_visits" in result.reason) == ("fail", 2, True)


@pytest.mark.parametrize(
    ("said", "visits"), [("$(mktemp) took 0.$RANDOM s", 3), ("$iteration tests are red", 5)]
)
def test_endless_loops_end_when_one_failure_repeats_whatever_its_paths_and_timings(project, said, visits):
    result = project.play(
        f"max_repeated_failures=3 max_steps=6 a {tool(f'echo {said}; false')} start -> a "
        f"a -> a [loop_restart=true] a -> exit {ON_SUCCESS}"
    )
    assert (result.status, len(result.stages)) == ("fail", visits)
    assert ("same way 3 times" in result.reason) == (visits == 3)


def test_endless_loops_around_a_command_in_a_shipped_graph_end_when_its_failure_repeats(project):
    graphs = {file.name: project.lint(file).graph for file in SHIPPED.rglob("*.dot")}
    bounded = {
        name: "max_repeated_failures" in graph.attributes
        for name, graph in graphs.items()
        if any(node.id in graph.distances(*graph.successors(node.id)) for node in graph.of_type("tool"))
    }
    assert set(bounded.values()) == {True}, bounded


def test_max_pipeline_duration_stops_the_run_without_taking_an_edge(project):
    async def hang(visit):
        await asyncio.Event().wait()

    body = f'max_pipeline_duration="$limit" {RESCUED}'
    stopped = project.play(body, {"a": hang}, params={"limit": "100ms"})
    assert (stopped.state, "rescue" in project.visits) == ("stopped", False)
    assert project.resume({}, max_minutes=1).status == "success"


def test_simulate_calls_no_model_and_runs_no_command_and_says_so(project):
    result = project.run(f"a b {tool('touch ran; false')} start -> a -> b -> exit", simulate=True)
    assert (result.status, result.simulated, route(result)) == ("success", True, "a b")
    assert (project.models.requests, list(project.directory.iterdir())) == ([], [])
    assert json.loads((project.logs / "a/status.json").read_text())["outcome"] == "success"


@pytest.mark.parametrize(
    ("edges", "taken"),
    [
        ('ask [shape=hexagon] a -> ask ask -> a [label="Again"] ask -> exit [label="Done"]', "a ask a ask"),
        (f"b a -> b -> a b -> exit {ON_FAIL}", "a b a b"),
        ('b a -> b [condition="context.size=big"] b -> exit', "a b"),
    ],
)
def test_simulate_takes_an_untried_edge_at_a_gate_in_a_loop_and_where_no_condition_holds(
    project, edges, taken
):
    result = project.play(f"a start -> a {edges}", simulate=True)
    assert (result.status, route(result), project.visits) == ("success", taken, {})
