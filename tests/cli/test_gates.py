import json

import pytest

from tests.cli.graphs import GATE, dot, offered

ONE = dot(GATE + "start -> ask")
TWO = dot("""
    fork [shape=component]; join [shape=tripleoctagon]
    left [shape=hexagon, label="Left?"]; right [shape=hexagon, label="Right?", mode=freeform]
    start -> fork -> {left right} -> join -> done
""")


def test_with_no_terminal_a_gate_parks_the_run_and_prints_a_command_for_each_choice(attractor, logs):
    ran = attractor("run", "--dot-source", ONE, "--logs-root", logs, typed="Y\n")
    assert (ran.returncode, "Ship it?\n  [Y] Yes  attractor resume" in ran.stdout) == (3, True)
    yes, no = offered(ran.stdout)
    resumed = attractor(*no)
    assert (resumed.returncode, "undone" in resumed.stdout) == (0, True)
    assert "already finished" in attractor(*yes).stderr


def test_with_several_gates_open_each_command_names_its_own(attractor):
    left, right = offered(attractor("run", "--dot-source", TWO).stdout)
    waiting = attractor(*left, "--json")
    assert waiting.returncode == 3
    assert [question["text"] for question in json.loads(waiting.stdout)["questions"]] == ["Right?"]
    assert attractor(*right).returncode == 0


@pytest.mark.parametrize(("policy", "code"), [("auto-approve", 0), ("fail", 1), ("wait", 3), ("console", 3)])
def test_each_policy_has_its_exit_code_when_the_input_is_empty(attractor, policy, code):
    graph = dot("ask [shape=hexagon]; start -> ask -> done")
    assert attractor("run", "--dot-source", graph, "--on-human-gate", policy).returncode == code


def test_the_console_asks_again_and_lists_the_choices(attractor):
    ran = attractor("run", "--dot-source", ONE, "--on-human-gate=console", "--json", typed="perhaps\nno")
    assert "> perhaps\nThat wasn't understood. Give one of: [Y] Yes, [N] No.\n> no\n" in ran.stderr
    assert json.loads(ran.stdout)["context"]["human.gate.selected"] == "N"


def test_answers_can_come_from_a_file(start, tmp_path):
    (tmp_path / "answers").write_text("j\nanything\n")
    with (tmp_path / "answers").open() as answers:
        assert start("run", "--dot-source", TWO, "--on-human-gate=console", stdin=answers).wait(30) == 0


def test_a_timeout_ends_the_question_while_the_input_is_still_open(start):
    graph = dot(GATE + 'ask [timeout="200ms", human.default_choice=undo]; start -> ask')
    process = start("run", "--dot-source", graph, "--on-human-gate=console")
    assert process.wait(30) == 0
    assert ("nobody answered in time" in process.stderr.read(), "undone" in process.stdout.read()) == (
        True,
        True,
    )
