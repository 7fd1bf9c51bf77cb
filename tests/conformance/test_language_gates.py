"""Human gates. None may take a choice that nobody made."""

import asyncio
import time

import pytest

from attractor import Answers, Fault, Outcome, Recording, auto_approve, decline, events
from tests.projects import ON_FAIL, ON_SUCCESS, route

EDGES = 'ask -> a [label="[S] Ship"] ask -> b [label="[H] Hold"]'
YES_NO = f"ask -> a {ON_SUCCESS} ask -> b {ON_FAIL}"


def gate(attributes="", edges=EDGES):
    return f"ask [shape=hexagon {attributes}] a b start -> ask {edges} a -> exit b -> exit"


async def silence(question):
    await asyncio.Event().wait()


def test_a_human_gate_asks_again_after_an_unrecognised_answer(project):
    person = Recording(Answers("maybe", "", "hold"))
    assert (route(project.play(gate(), interviewer=person)), len(person.heard)) == ("ask b", 3)


def test_a_human_gate_that_is_never_understood_waits(project):
    assert (project.play(gate(), interviewer=lambda question: "maybe").state, project.visits) == (
        "waiting",
        {},
    )


@pytest.mark.parametrize(
    ("attributes", "edges"),
    [
        ("human.default_choice=b", EDGES),
        ("human.default_choice=H", EDGES),
        ('human.default_choice="[H] Hold"', EDGES),
        ("human.default_choice=b", 'ask -> a [label="Build"] ask -> b [label="Abandon"]'),
        ("human.default_choice=b, mode=yes_no", YES_NO),
        ("human.default_choice=N, mode=yes_no", YES_NO),
        ("human.default_choice=b, mode=freeform", 'ask -> a [label="Ship"] ask -> b'),
    ],
)
def test_a_human_gate_that_times_out_takes_its_default_choice(project, attributes, edges):
    result = project.play(gate(f"timeout=20ms, {attributes}", edges), interviewer=silence)
    assert (route(result), project.heard(events.QuestionAnswered)[0].timed_out) == ("ask b", True)
    assert result.context["human.gate.text"] == ""


@pytest.mark.parametrize("default", ["", "human.default_choice=nowhere"])
def test_a_human_gate_that_times_out_without_a_default_waits_and_never_takes_the_first_edge(project, default):
    result = project.play(gate(f"timeout=20ms {default}"), interviewer=silence)
    assert (result.state, project.visits) == ("waiting", {})
    assert route(project.resume(interviewer=Answers("h"))) == "ask b"


@pytest.mark.parametrize(("answer", "taken"), [(None, "ask b"), ("s", "ask a")])
def test_a_human_gate_times_out_while_parked_unless_the_resume_answers_it(project, answer, taken):
    [question] = project.play(gate("timeout=400ms, human.default_choice=b")).questions
    time.sleep(max(question.deadline - time.time(), 0))
    assert route(project.resume(answer=answer)) == taken


def test_a_human_gate_with_nobody_to_ask_waits_until_a_resume_answers_it(project):
    parked = project.play(gate('label="Release $version?", human.default_choice=a'), params={"version": "2"})
    assert (parked.state, [question.text for question in parked.questions]) == ("waiting", ["Release 2?"])
    assert project.resume().state == "waiting"
    with pytest.raises(Fault, match=r"\[S\] Ship, \[H\] Hold"):
        project.resume(answer="maybe")
    result = project.resume(answer="Hold")
    assert (result.status, route(result)) == ("success", "ask b")


def test_a_human_gate_in_a_loop_needs_an_answer_for_each_visit(project):
    project.play(gate(edges=f"{EDGES} b -> ask [weight=1]"))
    assert [question.id for question in project.resume(answer="h").questions] == ["ask#2"]
    assert route(project.resume(answer="s")) == "ask b ask a"


@pytest.mark.parametrize("node", ["shape=folder, dot_file", "shape=house, stack.child_dotfile"])
def test_a_human_gate_waits_inside_a_child_graph(project, node):
    project.add("child.dot", f"before {gate()} start -> before [weight=1] before -> ask")
    assert project.play(f'sub [{node}="child.dot"] after start -> sub -> after -> exit').state == "waiting"
    assert project.resume(answer="h").status == "success"
    assert {node: len(seen) for node, seen in project.visits.items()} == {"before": 1, "b": 1, "after": 1}


BRANCHES = """
    fork [shape=component] join [shape=tripleoctagon] left, right [shape=hexagon] a b free after
    start -> fork fork -> left fork -> right fork -> free -> join a -> join b -> join join -> after -> exit
    left -> a [label=Go] left -> join [label=Pass] right -> b [label=Go] right -> join [label=Pass]
"""


def test_human_gates_in_branches_are_open_at_once_and_each_takes_only_its_own_answer(project):
    parked = project.play(BRANCHES)
    assert [question.id for question in parked.questions] == ["fork#1/left/left#1", "fork#1/right/right#1"]
    with pytest.raises(Fault, match="Several gates"):
        project.resume(answer="go")
    assert [question.text for question in project.resume(answer="go", gate="right").questions] == ["left"]
    assert project.resume(answer="pass").status == "success"
    assert {node: len(seen) for node, seen in project.visits.items()} == {"free": 1, "b": 1, "after": 1}


def test_human_gates_in_branches_ask_one_question_at_a_time(project):
    turns = []

    async def person(question):
        turns.append(question.text)
        await asyncio.sleep(0.01)
        turns.append(question.text)
        return "go"

    assert project.play(BRANCHES, interviewer=person).status == "success"
    assert turns == ["left", "left", "right", "right"]


@pytest.mark.parametrize(
    ("edges", "answer", "taken"),
    [
        ("ask -> b", "Use tabs", "ask b"),
        ("ask -> b [label=Continue]", "Use tabs", "ask b"),
        ("ask -> a [label=Ship] ask -> b", "Use tabs", "ask b"),
        ("ask -> a [label=Ship] ask -> b", "ship", "ask a"),
        ('ask -> a ask -> b [condition="context.human.gate.text=stop"]', "stop", "ask b"),
        ('ask -> a ask -> b [condition="context.human.gate.text=stop"]', "Use tabs", "ask a"),
        ('ask -> a [label=Ship] ask -> b [condition="context.human.gate.text=stop"]', "Don't ship", "ask"),
        (EDGES, "Don't ship", "ask"),
        ("ask -> a ask -> b", "Use tabs", "ask"),
    ],
)
def test_a_freeform_gate_never_lets_text_fall_onto_a_choice(project, edges, answer, taken):
    result = project.play(gate("mode=freeform", edges), interviewer=Answers(answer))
    assert (route(result), result.status == "success") == (taken, taken != "ask")


def test_a_freeform_gates_text_reaches_the_next_model_after_a_resume(project):
    project.run(gate("mode=freeform", "ask -> b"))
    assert project.resume(answer="Use tabs.").context["human.gate.text"] == "Use tabs."
    assert "Use tabs." in project.prompt("b")


@pytest.mark.parametrize(
    ("edges", "yes", "no"),
    [
        (YES_NO, "ask a", "ask b"),
        ("ask -> b [label=Yes] ask -> a [label=No]", "ask b", "ask a"),
        ("ask -> b [label=Ship] ask -> a [label=No]", "ask b", "ask a"),
        (f"ask -> a ask -> b {ON_FAIL}", "ask a", "ask b"),
        (f"d [shape=diamond] ask -> d d -> a d -> b {ON_FAIL}", "ask a", "ask b"),
        ("d [shape=diamond] ask -> d -> a", "ask a", "ask"),
        ("ask -> a", "ask a", "ask"),
    ],
)
def test_a_yes_no_gate_succeeds_on_yes_and_fails_on_no(project, edges, yes, no):
    results = [project.play(gate("mode=yes_no", edges), interviewer=Answers(word)) for word in ("y", "No")]
    assert [(route(one), one.stages[0].status) for one in results] == [(yes, "success"), (no, "fail")]


@pytest.mark.parametrize(
    ("attributes", "edges", "options"),
    [
        ("", 'ask -> a [label="S) Ship"] ask -> b [label="H - Hold"]', "[S] Ship, [H] Hold"),
        ("", "ask -> a ask -> b", "[A] a, [B] b"),
        ("", "ask -> a [label=Ship] ask -> b [label=Stop]", "[1] Ship, [2] Stop"),
        ("", 'ask -> a [label="[s] Ship"] ask -> b [label="[S] Stop"]', "[1] Ship, [2] Stop"),
        ("", 'ask -> a [label="10"] ask -> b [label="1"]', "[2] 10, [3] 1"),
        ("", 'ask -> a ask -> b [condition="outcome=hold"]', "[A] a, [H] hold"),
        ("", YES_NO, "[Y] Yes, [N] No"),
        ("", f"ask -> a ask -> b ask -> exit {ON_FAIL}", "[A] a, [B] b"),
        ("mode=yes_no", EDGES, "[S] Ship, [H] Hold"),
    ],
)
def test_a_human_gate_offers_choices_that_can_be_told_apart(project, attributes, edges, options):
    [question] = project.play(gate(attributes, edges)).questions
    assert question.options == options
    assert route(project.resume(answer=question.choices[1].key)) == "ask b"


@pytest.mark.parametrize(
    ("interviewer", "taken", "status"),
    [
        (auto_approve, "ask a", "success"),
        (decline, "ask", "fail"),
        (lambda question: Outcome(status="success"), "ask", "fail"),
        (lambda question: Outcome(status="skipped"), "ask", "fail"),
        (lambda question: Outcome(status="success", preferred_label="Hold"), "ask b", "success"),
    ],
)
def test_a_human_gate_takes_no_edge_that_its_interviewer_did_not_name(project, interviewer, taken, status):
    result = project.play(gate(), interviewer=interviewer)
    assert (route(result), result.status) == (taken, status)


def test_a_human_gate_that_is_declined_does_not_reuse_an_earlier_answer(project):
    answers = iter(["s", Outcome.failure("Not now.")])
    result = project.play(
        'first, ask [shape=hexagon] start -> first first -> ask [label="[S] Ship"] a a -> exit '
        'ask -> a [label="[S] Ship", condition="context.human.gate.selected=S"]',
        interviewer=lambda question: next(answers),
    )
    assert (result.status, project.visits) == ("fail", {})


@pytest.mark.parametrize("error", [RuntimeError("The chat is down"), TimeoutError("The chat is down")])
def test_a_human_gate_whose_interviewer_breaks_stops_the_run_and_takes_no_edge(project, error):
    def broken(question):
        raise error

    stopped = project.play(gate("mode=yes_no, human.default_choice=a", YES_NO), interviewer=broken)
    assert (stopped.state, project.visits, "The chat is down" in stopped.reason) == ("stopped", {}, True)
    assert route(project.resume(interviewer=Answers("no"))) == "ask b"


def test_a_human_gate_shows_its_description_and_attachments(project):
    project.add("plans/one.md", "Paint it red.")
    project.add("big.log", "Long.")
    attributes = 'description="Read this.", attachments_inline="plans/*.md", attachments_ref="*.log"'
    [question] = project.play(gate(attributes)).questions
    assert question.details == "Read this.\n\nplans/one.md:\nPaint it red.\n\nSee big.log."


def test_a_human_gate_does_not_spend_the_runs_time_on_a_persons_thinking(project):
    async def slow(question):
        await asyncio.sleep(0.2)
        return "s"

    began = time.monotonic()
    result = project.play(gate(), interviewer=slow)
    assert (result.status, result.seconds < time.monotonic() - began - 0.19) == ("success", True)
