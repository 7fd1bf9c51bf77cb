"""Tool nodes, and what any node may leave behind: a status file, a promised file, artifacts and events."""

import json

import pytest

from attractor import Answers, Fault, events
from tests.projects import route, tool
from tests.repositories import commit


def one(command, more=""):
    return f"a {tool(command, more)} start -> a -> exit"


def leaving(content):
    return f"echo '{content}' > \"$ATTRACTOR_STATUS_FILE\""


@pytest.mark.parametrize(
    ("command", "status", "notes"),
    [
        (leaving('{"outcome": "partial_success", "notes": "Half."}'), "partial_success", "Half."),
        (leaving('{"outcome": "success"}') + "; exit 2", "fail", "exited with 2"),
        (leaving('{"notes": "No outcome."}'), "fail", "malformed"),
        (leaving("success"), "fail", "malformed"),
        ('mkdir "$ATTRACTOR_STATUS_FILE"', "fail", "could not be read"),
        ("echo out; echo Wrong flag. >&2; false", "fail", "Wrong flag."),
    ],
)
def test_a_status_file_refines_a_clean_exit_and_never_hides_a_failure(project, command, status, notes):
    [stage] = project.play(one(command)).stages
    assert (stage.status, notes in stage.notes) == (status, True)
    assert json.loads((project.logs / "a/status.json").read_text())["outcome"] == status


def test_a_status_file_steers_the_run_and_is_not_read_by_a_later_command(project):
    verdict = {"outcome": "success", "preferred_label": "Far", "context_updates": {"miles": 9}}
    result = project.play(
        f"{one(leaving(json.dumps(verdict)))} far {tool('true')} a -> far [label=Far] far -> exit"
    )
    assert (route(result), result.context["miles"], result.stages[1].label) == ("a far", 9, "")


@pytest.mark.parametrize(
    ("output", "count", "warned"),
    [
        ('{"count": 2}', 2, False),
        ('{"count": NaN}', "NaN", False),
        ('{"count": 2, "tool.last_line": "forged", "context.tool.last_line": "forged"}', 2, False),
        ('Counting. {"count": 2}', None, True),
        ("[2]", None, True),
        ('{"count": ' + "[" * 200 + "]" * 200 + "}", None, True),
    ],
    ids=lambda value: str(value)[:20],
)
def test_parse_json_takes_an_object_into_the_context_and_only_warns_of_anything_else(
    project, output, count, warned
):
    project.add("output", output)
    result = project.play(one("cat output", "parse_json=true"))
    assert (result.status, result.context.get("count")) == ("success", count)
    assert "forged" not in (result.context["tool.last_line"], result.context.get("context.tool.last_line"))
    assert any("parse_json" in notice.message for notice in project.heard(events.Notice)) == warned


def test_tool_env_exports_the_keys_that_are_set_and_no_secret_gets_through(project):
    project.environment["OPENAI_API_KEY"] = "not-for-commands"
    body = one("env | grep -E '^(COLOUR|SIZE|SHAPE|OPENAI_API_KEY)='", 'tool_env="colour, size"')
    result = project.play(body, params={"colour": "sky blue", "shape": "round"})
    assert result.context["tool.output"] == "COLOUR=sky blue\n"


@pytest.mark.parametrize("name", ["a.b", "path", "bash_env"])
def test_tool_env_refuses_a_name_that_is_no_variable_or_that_chooses_programs(project, name):
    with pytest.raises(Fault, match="tool_env"):
        project.play(one("true", f'tool_env="{name}"'))


def test_a_commands_output_is_capped_and_keeps_its_first_and_last_lines(project):
    context = project.play(one("seq 300000")).context
    assert (context["tool.output"][:4], context["tool.last_line"]) == ("1\n2\n", "300000")
    assert (len(context["tool.output"]) < 101_000, "bytes left out" in context["tool.output"]) == (True, True)


@pytest.mark.parametrize(
    ("command", "more", "status"),
    [
        ("echo old > out", "", "success"),
        ("true", "", "fail"),
        ("echo > out", "", "fail"),
        ("rm out", "", "fail"),
        ("true", "allow_partial=true", "fail"),
        ("sleep 9", "allow_partial=true, timeout=50ms", "fail"),
        (leaving('{"outcome": "retry"}'), "allow_partial=true", "fail"),
        ("echo new > out;" + leaving('{"outcome": "retry"}'), "allow_partial=true", "partial_success"),
    ],
)
def test_must_write_needs_a_file_with_words_from_this_visit_whatever_else_is_allowed(
    project, command, more, status
):
    project.add("out", "old\n")
    assert project.play(one(command, f"must_write=out {more}")).status == status


def test_an_artifact_outlives_a_resume_and_stays_out_of_the_checkpoint(project):
    table = {"rows": ["cell"] * 50_000}
    project.play(
        "keep [type=keep] ask [shape=hexagon] use [type=use] start -> keep -> ask -> use -> exit",
        node_types={
            "keep": lambda visit: visit.artifacts.store("../table", table),
            "use": lambda visit: {
                "same": visit.artifacts.retrieve("../table") == table,
                "names": visit.artifacts.names(),
            },
        },
    )
    context = project.resume(answer="use").context
    assert (context["same"], context["names"]) == (True, ["../table"])
    assert "cell" not in (project.logs / "journal.jsonl").read_text()


def test_a_listener_hears_a_run_its_branches_and_its_questions_in_order(project):
    project.play(
        "fork [shape=component, max_parallel=1] a [label=A] ask [shape=hexagon] "
        "start -> fork fork -> a -> exit fork -> ask -> exit",
        interviewer=Answers("exit"),
    )
    heard = [type(event).__name__ for event in project.events if not isinstance(event, events.Notice)]
    assert " ".join(heard) == (
        "RunStarted StepStarted Step StepStarted BranchStarted StepStarted Step BranchEnded "
        "BranchStarted StepStarted QuestionAsked QuestionAnswered Step BranchEnded Step Ended"
    )


def test_a_command_can_name_the_working_directory_and_the_run_does_not_keep_it(project):
    result = project.play(f"start -> a -> exit; a {tool('test ${context.target_dir} = $PWD')}")
    assert result.status == "success"
    assert str(project.directory) not in (result.directory / "checkpoint.json").read_text()


def test_a_command_that_times_out_leaves_its_output(project):
    project.play(one("echo progress; echo trouble >&2; sleep 30", 'timeout="1s"'))
    [output] = (project.logs / "steps").rglob("output.txt")
    assert output.read_text() == "progress\ntrouble\n"


def isolated(node):
    return f"fork [shape=component, isolation=worktree] a {node} b {tool('true')} " + (
        "join [shape=tripleoctagon] start -> fork fork -> a -> join fork -> b -> join join -> exit"
    )


@pytest.mark.parametrize("stale", [False, True])
def test_a_file_that_an_isolated_branch_promised_is_merged_although_ignored(project, stale):
    commit(project.directory, {".gitignore": "dist/\n"})
    if stale:
        project.add("dist/r", "old")
    result = project.play(isolated(tool("mkdir dist; echo new | tee dist/r dist/s", 'must_write="dist/r"')))
    assert (result.status, project.read("dist/r")) == ("success", "new\n")
    assert not (project.directory / "dist/s").exists()


def test_a_run_that_parks_during_a_rebase_says_so(project):
    commit(project.directory, {"a": "1"})
    rebase = tool("git rebase --root --exec false || true")
    project.play(f"a {rebase} ask [shape=hexagon] start -> a -> ask -> exit")
    assert any("rebase unfinished" in notice.message for notice in project.heard(events.Notice))
