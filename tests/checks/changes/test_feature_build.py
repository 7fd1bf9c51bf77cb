import threading

import pytest

from attractor import Dot
from attractor.engine.interviewers import Answers, auto_approve
from tests.checks.changes.samples import CSV, PARTS, Builders, proof, said
from tests.checks.proofs.shops import proven
from tests.lanes import act, bash
from tests.standins.models import Refuse, Say

GOAL = "Let customers download their orders"
BUILT = ["orders/export.py", "orders/pages.py", "tests/test_pages.py"]


@pytest.mark.campaign
def test_parts_are_built_at_once_and_apart_and_are_proven_only_by_a_decision(sample):
    both = threading.Barrier(2)

    def meeting(reply):
        return lambda request: (both.wait(60), reply)[1]

    def looked(request):
        assert "export.py" not in request.results[0]
        return act(PARTS["Serve it"])

    written = act(PARTS["Write CSV"])
    first = [Say("", written.calls[:1]), meeting(act())]
    second = [meeting(Say("", [bash("ls orders")])), looked]
    result = sample.base().ask("feature-build", GOAL, Builders(first=first, second=second))
    assert (result.state, proven(result), result.work.commits.undecided) == ("waiting", False, True)
    assert "orders/export.py" in result.questions[0].details
    assert proof(result, "parts").remarks == ("Part 1: Write CSV.", "Part 2: Serve it.")

    result = sample.resume(result, answer="Approve")
    assert (result.status, proven(result), sample.changed(result)) == ("success", True, BUILT)


@pytest.mark.campaign
def test_auto_approve_holds_the_feature(sample):
    result = sample.base().ask("feature-build", GOAL, Builders(), interviewer=auto_approve)
    assert (result.status, result.work.report.ending, proven(result)) == ("partial_success", "held", False)


@pytest.mark.campaign
def test_a_copy_whose_first_choice_would_ship_is_stopped(sample):
    graph = Dot("""digraph { decide [shape=hexagon] accept [type="work.accept"]
        start -> decide  decide -> accept [label="Ship"]  decide -> exit [label="Hold"]  accept -> exit }""")
    result = sample.base().ask(graph, GOAL, act(), interviewer=auto_approve)
    assert (result.state, "neither its first nor its default" in result.reason) == ("stopped", True)


@pytest.mark.campaign
def test_a_request_for_changes_is_made_checked_and_asked_about_again(sample):
    documented = f'"""Exports."""\n{CSV}'
    builders = Builders(mend=[act({"orders/export.py": documented})])
    result = sample.base().ask("feature-build", GOAL, builders, interviewer=Answers("Add a docstring.", "A"))
    assert "Add a docstring." in sample.script.told("other")
    assert (result.status, proven(result)) == ("success", True)
    assert sample.published(result, "orders/export.py") == documented


@pytest.mark.campaign
@pytest.mark.parametrize(
    ("first_try", "words"),
    [
        (act(PARTS["Serve it"] | {"orders/export.py": "# mine\n"}), "conflicted"),
        (act(), "changed nothing"),
        (act(status="fail"), "not finished"),
    ],
)
def test_a_part_that_is_not_in_is_built_again_on_top_of_the_others(sample, first_try, words):
    builders = Builders(second=[first_try, act(PARTS["Serve it"])])
    result = sample.base().ask("feature-build", GOAL, builders, interviewer=Answers("A"))
    assert words in sample.script.told("other")
    assert (result.status, proven(result), sample.script.calls["other"]) == ("success", True, 4)
    assert sample.published(result, "orders/export.py") == CSV


@pytest.mark.campaign
@pytest.mark.parametrize(
    ("replies", "node", "words"),
    [
        (
            {"first": [act({"orders/export.py": "def as_csv(rows):\n    return ''\n"})]},
            "green",
            "test_download fails",
        ),
        ({"second": [act({"orders/pages.py": "download = None\n"})]}, "tested", "No test was added"),
        ({"second": [act()]}, "merge", "Serve it: It changed nothing"),
    ],
)
def test_parts_that_do_not_pass_fail_the_run_and_nobody_is_asked(sample, replies, node, words):
    result = sample.base().ask("feature-build", GOAL, Builders(**replies))
    assert (result.state, result.questions, proven(result)) == ("failed", (), False)
    assert words in said(result, node)
    assert "orders/export.py" in sample.changed(result)


@pytest.mark.campaign
def test_a_run_that_stopped_inside_the_fork_goes_on_from_another_machine(sample):
    builders = Builders(second=[Refuse(401), act(PARTS["Serve it"])])
    result = sample.base().ask("feature-build", GOAL, builders)
    assert result.state == "stopped"
    result = sample.resume(result, interviewer=Answers("A"))
    assert (proven(result), sample.changed(result), sample.script.calls["other"]) == (True, BUILT, 4)
