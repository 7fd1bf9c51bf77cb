"""A command's output, and variables in prompts and commands."""

import pytest

from tests.projects import ON_FAIL, report, route, tool

HOSTILE = "two  words'; touch hit; ' \"; touch hit; \" $(touch hit) `touch hit` *"


@pytest.mark.parametrize(
    ("second", "output", "last_line"),
    [
        (tool(r"printf 'one\n two \n\n'; echo aside >&2"), "one\n two \n\n", "two"),
        (tool("echo red; false"), "red\n", "red"),
        (tool("false"), "", ""),
        (tool("sleep 9", "timeout=50ms"), "", ""),
    ],
)
def test_tool_output_and_last_line_are_the_latest_commands_failed_or_not(project, second, output, last_line):
    result = project.play(f"first {tool('echo green')} second {second} start -> first -> second -> exit")
    assert (result.context["tool.output"], result.context["tool.last_line"]) == (output, last_line)


def test_tool_last_line_is_empty_after_a_command_past_its_max_visits(project):
    result = project.play(
        f"a {tool('echo again', 'max_visits=1')} start -> a "
        f'a -> a [condition="context.tool.last_line=again"] a -> exit {ON_FAIL}'
    )
    assert (result.status, route(result)) == ("fail", "a a")


@pytest.mark.parametrize("key", ["tool.last_line", "context.tool.last_line"])
def test_tool_last_line_is_never_a_models_word(project, key):
    result = project.run(
        f"a b check {tool('echo red')} start -> a -> check -> b "
        'b -> exit [condition="context.tool.last_line=green"]',
        dict.fromkeys("ab", report(context_updates={key: "green"})),
    )
    assert (result.status, 'was "red"' in result.reason) == ("fail", True)


def test_variables_in_prompts_are_filled_in_one_pass_and_unknown_ones_stay(project):
    project.run(
        'goal="tidy up" audience=admins a start -> a -> b -> exit '
        'b [prompt="$goal|$context|$who|${build.id}|$audience|${graph.audience}|$sly|$unknown ${not.known}"]',
        {"a": report(text="Earlier.", context_updates={"build.id": 7, "sly": "$who"})},
        params={"who": "Ada"},
    )
    assert project.prompt("b").endswith("tidy up|Earlier.|Ada|7|admins|admins|$who|$unknown ${not.known}")


def test_variables_in_commands_are_never_shell_source_whether_bare_or_quoted(project):
    command = r"""printf '%s\n' $said "$said" '$said' "<${said}>" """
    result = project.play(
        f"a b {tool(command)} start -> a -> b -> exit", {"a": {"context_updates": {"said": HOSTILE}}}
    )
    assert result.context["tool.output"].splitlines() == [HOSTILE, HOSTILE, HOSTILE, f"<{HOSTILE}>"]
    assert list(project.directory.iterdir()) == []


def test_variables_in_commands_travel_under_a_name_of_ours(project):
    command = r"""printf '%s\n' "$said"; env | grep marker | cut -d= -f1"""
    result = project.play(f"a {tool(command)} start -> a -> exit", params={"said": "marker $(touch hit)"})
    said, name = result.context["tool.output"].splitlines()
    assert (said, name.startswith("ATTRACTOR_VALUE_")) == ("marker $(touch hit)", True)


CHECK = f"check {tool('$command > out')}"
IN_A_CHILD = 'check [shape=folder, dot_file="child.dot", context.command="%s"]'
LINE = "echo 'a  b' | tr a-z A-Z"


@pytest.mark.parametrize(
    ("check", "params"),
    [(CHECK, {"command": LINE}), (IN_A_CHILD % LINE, {}), (IN_A_CHILD % "$given", {"given": LINE})],
)
def test_variables_in_commands_run_as_a_command_line_if_a_param_or_a_literal(project, check, params):
    project.add("child.dot", f"{CHECK} start -> check -> exit")
    result = project.play(f"{check} start -> check -> exit", params=params)
    assert (result.status, project.read("out")) == ("success", "A  B\n")


@pytest.mark.parametrize(
    ("check", "key"),
    [(CHECK, "command"), (IN_A_CHILD % "$given", "given"), (IN_A_CHILD % "echo; $given", "given")],
)
def test_variables_in_commands_from_any_other_source_are_refused_as_a_command(project, check, key):
    project.add("child.dot", f"{CHECK} start -> check -> exit")
    result = project.play(
        f"a {check} start -> a -> check -> exit",
        {"a": {"context_updates": {key: "touch hit"}}},
        params={key: "true"},
    )
    assert (result.status, "command" in result.reason) == ("fail", True)
    assert [file.name for file in project.directory.iterdir()] == ["child.dot"]


def test_variables_in_commands_leave_the_process_id_and_defaults_to_the_shell(project):
    result = project.play(f"a {tool('echo $$ ${unset:-6}')} start -> a -> exit")
    process, default = result.context["tool.last_line"].split()
    assert (process.isdecimal(), default) == (True, "6")


def test_the_newest_value_counts_whichever_way_its_key_was_written(project):
    result = project.play(
        'a b start -> a -> b b -> exit [condition="context.green=false"]',
        {"a": {"context_updates": {"context.green": True}}, "b": {"context_updates": {"green": False}}},
    )
    assert result.status == "success"
