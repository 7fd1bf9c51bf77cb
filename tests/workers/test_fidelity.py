"""What a model is told of the run so far, and which conversation it goes on with."""

import json

import pytest

from tests.projects import ON_FAIL, ON_SUCCESS, report, tool
from tests.standins.models import Call, Refuse, Say

GOAL = "Mend the fence"
LINE = "a b c start -> a -> b -> c -> exit"
LOOK = Call("glob", {"pattern": "*"})


def said_before(project, node, number=0):
    """The nodes whose replies are in the conversation itself, and not only in a summary."""
    messages = project.requests[node][number].body["messages"]
    replies = json.dumps([message for message in messages if message["role"] == "assistant"])
    return "".join(name for name in "abcxy" if f"The answer of {name}." in replies)


@pytest.mark.parametrize(
    ("mode", "told", "longest"),
    [
        ("truncate", "", 100),
        ("summary:low", "steps latest", 2_400),
        ("summary:medium", "steps latest earlier values", 6_000),
        ("summary:high", "steps latest earlier values", 12_000),
        ("compact", "steps latest earlier values", 14_000),
        ("full", "steps latest earlier values", 26_000),
    ],
)
def test_a_fresh_conversation_is_told_as_much_as_its_fidelity_allows(project, mode, told, longest):
    script = {
        "a": report(text=f"First {'word ' * 3_500}", context_updates={"posts": 9}),
        "b": Say(f"Second {'word ' * 3_500}"),
    }
    project.run(f'goal="{GOAL}" {LINE} c [fidelity="{mode}", prompt="Paint it."]', script)
    [request] = project.requests["c"]
    marks = {"steps": "a: success", "latest": "Second", "earlier": "First", "values": "posts = 9"}
    assert " ".join(name for name, mark in marks.items() if mark in request.prompt) == told
    assert (GOAL in request.prompt, request.prompt.endswith("Paint it."), request.turn) == (True, True, 0)
    assert len(request.prompt) <= longest


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ("", True),
        ("default_fidelity=truncate", False),
        ("default_fidelity=truncate c [fidelity=compact]", True),
        ("c [fidelity=compact] b -> c [fidelity=truncate, weight=1]", False),
    ],
)
def test_fidelity_is_the_edges_then_the_nodes_then_the_graphs(project, settings, told):
    project.run(f"{LINE} {settings}")
    assert ("The answer of b." in project.prompt("c")) == told


@pytest.mark.parametrize(
    ("settings", "remembered"),
    [
        ("", "ab"),
        ("default_thread_id=main b [thread_id=aside]", "a"),
        ("a [thread_id=one] b [thread_id=two] b -> c [thread_id=one, weight=1]", "a"),
        ("a, c [thread_id=one] b [thread_id=two] b -> c [thread_id=two, weight=1]", "a"),
        ('subgraph cluster_x { label="Build" a c } b [thread_id=aside]', "a"),
        ("c [thread_id=own]", ""),
        ("default_thread_id=main b [fidelity=compact]", "a"),
    ],
)
def test_full_fidelity_goes_on_with_the_thread_that_it_names(project, settings, remembered):
    project.run(f"default_fidelity=full {LINE} {settings}")
    assert said_before(project, "c") == remembered
    assert ("The answer of b." in project.prompt("c")) == ("b" not in remembered)


def test_a_thread_is_told_once_of_a_command_that_failed_since_its_last_step(project):
    project.run(
        f"default_fidelity=full a b check {tool('echo 3 posts lean; false')} start -> a -> check "
        f"check -> b {ON_FAIL} b -> exit"
    )
    assert (project.prompt("b").count("3 posts lean"), "check: fail" in project.prompt("b")) == (1, True)


def test_a_models_long_answer_reaches_the_next_model_past_a_gate(project):
    review = " ".join(f"point-{number}" for number in range(300))
    body = "a b ask [shape=hexagon] start -> a -> ask ask -> b [label=Revise] b -> exit"
    project.run(body, {"a": Say(review)}, interviewer=lambda question: "revise")
    assert (review in project.prompt("b"), "Revise" in project.prompt("b")) == (True, True)


@pytest.mark.parametrize(("lost", "remembered"), [("", "ab"), ("a", ""), ("b", "")])
def test_a_thread_goes_on_after_a_resume_or_is_summarised_if_a_transcript_is_lost(project, lost, remembered):
    project.run(f'goal="{GOAL}" default_fidelity=full {LINE}', {"c": Refuse(401)})
    if lost:
        (project.logs / lost / "transcript.jsonl").unlink()
    assert project.resume({}).status == "success"
    assert said_before(project, "c", 1) == remembered
    sent = json.dumps(project.requests["c"][1].body)
    assert [sent.count(text) for text in (GOAL, "The answer of a.", "The answer of b.")] == [1, 1, 1]


def test_a_thread_outlives_a_step_that_never_began(project):
    body = f"default_fidelity=full default_thread_id=t a [max_visits=1] b start -> a -> a a -> b {ON_FAIL}"
    project.run(f"{body} b -> exit")
    assert (said_before(project, "b"), "max_visits" in project.prompt("b")) == ("a", True)


MODELS = ["anthropic/claude-sonnet-4-6", "openai/gpt-5", "gemini/gemini-2.5-flash"]


@pytest.mark.parametrize(
    "models", [MODELS, MODELS[::-1], [MODELS[0], "anthropic/claude-opus-4-6", MODELS[0]]]
)
def test_a_thread_crosses_models_and_providers_without_their_reasoning(project, models):
    named = " ".join(f'{node} [llm_model="{model}"]' for node, model in zip("abc", models, strict=True))
    script = {
        node: [Say(calls=[LOOK], thinking="Musing."), report(text=f"Word of {node}.")] for node in "abc"
    }
    assert project.run(f"default_fidelity=full {LINE} {named}", script).status == "success"
    [opening, _] = project.requests["c"]
    sent = json.dumps(opening.body)
    assert (opening.turn, "Word of a." in sent, "Word of b." in sent, "Musing." in sent) == (
        4,
        True,
        True,
        False,
    )


def test_a_thread_keeps_its_reasoning_with_one_model(project):
    script = {"a": Say("Done.", thinking="Musing.")}
    project.run(f"default_fidelity=full {LINE}", script, model=MODELS[0])
    assert "Musing." in json.dumps(project.requests["c"][0].body)


def test_each_branch_goes_on_from_the_thread_and_adds_nothing_to_it(project):
    project.run(
        "default_fidelity=full default_thread_id=t a x y c fork [shape=component, max_parallel=1] "
        "start -> a -> fork fork -> x -> c fork -> y -> c c -> exit"
    )
    assert [said_before(project, node) for node in "xyc"] == ["a", "a", "a"]
    assert all(f"The answer of {node}." in project.prompt("c") for node in "xy")


def test_a_child_graph_has_threads_of_its_own(project):
    thread = "default_fidelity=full default_thread_id=t"
    project.add("child.dot", f"{thread} b start -> b -> exit")
    project.run(f'{thread} a c sub [shape=folder, dot_file="child.dot"] start -> a -> sub -> c -> exit')
    assert [said_before(project, node) for node in "bc"] == ["", "a"]


def test_a_thread_that_outgrows_the_model_goes_on_from_a_summary(project):
    full = Refuse(400, "This model's maximum context length is 8 tokens.", "context_length_exceeded")
    result = project.run(f"default_fidelity=full {LINE}", {"b": [full, Say("The answer of b.")]})
    assert (result.status, said_before(project, "b", 1), said_before(project, "c")) == ("success", "", "b")
    assert "The answer of a." in project.prompt("b", 1)


def test_a_conversation_that_goes_on_is_not_sent_a_long_prompt_or_brief_again(project):
    long = "Mind the details. " * 30
    project.run(
        f"""start -> work; work -> exit {ON_SUCCESS}; work -> work {ON_FAIL}
        work [fidelity=full, brief="The brief. {long}", prompt="The task. {long}"]""",
        {"work": [report("fail"), report()]},
    )
    assert str(project.requests["work"][1].body).count(long.strip()) == 2
    assert 'given above, which begins "The task.' in project.prompt("work", 1)
