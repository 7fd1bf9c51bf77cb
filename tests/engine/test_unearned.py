"""Neither a model's own word nor a person's answer gets past what the graph requires."""

import pytest

from tests.projects import report
from tests.standins.models import Say


@pytest.mark.parametrize(
    ("replies", "edge", "status"),
    [
        (report("blocked"), "", "fail"),
        (Say('{"status": "incomplete", "notes": "Tests are red."}'), "", "fail"),
        ([report("green"), report("success")], "", "success"),
        (report("Done"), "", "success"),
        (report("green"), '[condition="outcome=green"]', "success"),
    ],
)
def test_a_word_of_the_models_own_meets_a_goal_gate_only_if_it_has_a_meaning(project, replies, edge, status):
    result = project.run(f"a [prompt=do, goal_gate=true]; start -> a; a -> exit {edge}", {"a": replies})
    assert result.status == status


@pytest.mark.parametrize(("params", "options"), [({}, "[H] Hold"), ({"ok": "true"}, "[S] Ship, [H] Hold")])
def test_a_choice_is_offered_only_if_its_condition_can_hold(project, params, options):
    graph = 'g [shape=hexagon]; start -> g; g -> exit [label=Ship, condition="ok=true"]; g -> g [label=Hold]'
    assert project.play(graph, params=params).questions[0].options == options
