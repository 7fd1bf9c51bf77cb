import pytest

from attractor.record.events import StepRetrying
from attractor.record.faults import BudgetSpent, Fault, Outage


@pytest.mark.parametrize(
    ("settings", "acts", "calls", "status"),
    [
        ("", "retry", 1, "fail"),
        ("a [max_retries=1]", "retry", 2, "fail"),
        ("a [max_retries=5]", [Outage("Busy."), "success"], 2, "success"),
        ("a [max_retries=5]", "fail", 1, "fail"),
        ("a [max_retries=5]", KeyError("x"), 1, "fail"),
        ("default_max_retries=1", ["retry", "success"], 2, "success"),
        ("default_max_retries=5 a [max_retries=0]", "retry", 1, "fail"),
        ("a [allow_partial=true]", "retry", 1, "partial_success"),
        ("a [allow_partial=true]", "fail", 1, "fail"),
        ("a [timeout=10ms]", "hang", 1, "fail"),
        ("a [timeout=1h]", "success", 1, "success"),
        ("a [timeout=50ms, max_retries=5]", "retry", 1, "fail"),
        ("a [timeout=10ms, allow_partial=true]", "hang", 1, "partial_success"),
        ("a [timeout=10ms, allow_partial=true, goal_gate=true]", "hang", 1, "fail"),
    ],
)
def test_a_visit_is_tried_as_often_and_as_long_as_its_node_allows(rehearse, settings, acts, calls, status):
    play = rehearse(f"a {settings} start -> a -> exit")
    result = play.run(a=acts)
    assert (play.paths, result.status) == (["a#1"] * calls, status)


@pytest.mark.parametrize(
    ("act", "notes"),
    [
        ("hang", "It timed out after 0.01 s. To allow more, raise its `timeout`."),
        (ValueError("no such thing"), "ValueError: no such thing"),
        ({"status": "retry", "notes": "Flaky."}, "It asked for a retry, and had none left. Flaky."),
    ],
)
def test_a_visit_that_goes_wrong_fails_with_the_reason_and_takes_the_failure_edge(rehearse, act, notes):
    play = rehearse('a [timeout=10ms] b start -> a a -> b [condition="outcome=fail"] b -> exit')
    assert [(stage.node, stage.notes) for stage in play.run(a=act).stages] == [("a", notes), ("b", "")]


def test_retries_are_announced_and_wait_ever_longer_before_the_retry_edge_is_taken(rehearse):
    play = rehearse('a [max_retries=2] b start -> a a -> b [condition="outcome=retry"] b -> exit')
    play.run(a={"status": "retry", "notes": "Flaky."})
    second, third = (event for event in play.events if isinstance(event, StepRetrying))
    assert play.route == "a a a b"
    assert (second.path, second.attempt, second.reason, third.attempt) == ("a#1", 2, "Flaky.", 3)
    assert 0.1 <= second.delay <= 0.3
    assert 0.2 <= third.delay <= 0.6


@pytest.mark.parametrize(
    ("trouble", "calls"),
    [(Fault("Why."), 1), (BudgetSpent("Why."), 1), (Outage("Why."), 2), (OSError("Why."), 1)],
)
def test_a_fault_stops_the_run_and_takes_no_edge(rehearse, trouble, calls):
    play = rehearse('a [max_retries=1] b start -> a a -> b [condition="outcome=fail"] b -> exit')
    result = play.run(a=trouble)
    assert (result.state, play.paths) == ("stopped", ["a#1"] * calls)
    assert "Why." in result.reason == str(result.fault)
    assert [(stage.path, stage.status) for stage in result.stages] == [("a#1", None)]


def test_an_absent_file_stops_the_run_only_when_it_is_needed(rehearse):
    play = rehearse('a b [prompt="@gone.md"] start -> a -> b -> exit')
    result = play.run()
    assert (result.state, play.route) == ("stopped", "a")
    assert result.reason == '"b" needs the file gone.md, which is absent. Add it.'
