"""A node whose worker is a program. Small scripts take the place of the programs."""

import json
import socket
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from attractor import Fault, events
from tests.projects import route
from tests.repositories import commit, git
from tests.reviewers import open_pull
from tests.standins.models.transport import Server


def printing(*lines):
    return "cat <<'END'\n" + "\n".join(map(json.dumps, lines)) + "\nEND\n"


def test_a_command_gets_the_prompt_both_ways_and_its_output_is_the_nodes_result(stage):
    commit(stage.project.directory, {"AGENTS.md": "Indent with tabs."})
    command = 'cmp - "$ATTRACTOR_PROMPT_FILE" && cp "$ATTRACTOR_PROMPT_FILE" got && echo Yes. && echo no >&2'
    result = stage.command(command, 'prompt="Do $goal."', 'goal="the thing"')
    assert (result.status, stage.log("response.md")) == ("success", "Yes.")
    assert "Do the thing." in stage.project.read("got")
    assert "Indent with tabs." in stage.project.read("got")
    assert stage.project.read("got") == stage.log("prompt.md")


@pytest.mark.parametrize(
    ("command", "gate", "status"),
    [
        ("""echo 'Two are red. {"status": "fail"}'""", "false", "fail"),
        ("""echo '{"outcome": "fail"}' > "$ATTRACTOR_STATUS_FILE"; echo Done.""", "false", "fail"),
        ("""echo '{"status": "success"}'; exit 3""", "false", "fail"),
        ("echo Done.", "true", "fail"),
        ("""echo '{"status": "blocked"}'""", "true", "fail"),
        ("""echo '{"status": "success"}'""", "true", "success"),
    ],
)
def test_a_programs_verdict_counts_as_any_other_steps(stage, command, gate, status):
    assert stage.command(command, f"goal_gate={gate}").status == status


def test_a_program_has_no_key_no_home_and_no_network_and_its_relay_ends_with_it(stage):
    home = Path(stage.project.environment["HOME"])
    (home / ".claude").mkdir(parents=True)
    port = stage.models.url.rpartition(":")[2]
    stage.command(f"env > env; ls -A ~ > home; (: < /dev/tcp/127.0.0.1/{port}) 2> reached; touch ~/left")
    variables = dict(line.split("=", 1) for line in stage.project.read("env").splitlines())
    assert stage.models.key not in stage.project.read("env")
    assert "refused" in stage.project.read("reached")
    assert (".claude" in stage.project.read("home"), (home / "left").exists()) == (False, False)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(variables["ANTHROPIC_BASE_URL"].rpartition(":")[2])))


def test_a_node_without_an_editing_tool_gives_its_program_a_read_only_checkout(stage):
    [step] = stage.command("touch made", 'tools="read_file, bash"').stages
    assert "exited with 1" in step.notes
    assert "Read-only file system" in step.notes


def test_a_timeout_ends_all_that_the_program_started(stage):
    result = stage.command("setsid sleep 7391 & echo begun; wait", "timeout=1s")
    assert ("timed out" in result.stages[0].notes, stage.log("output.txt")) == (True, "begun\n")
    assert not any(map(_is_the_sleeper, Path("/proc").glob("[0-9]*/cmdline")))


def _is_the_sleeper(file):
    try:
        return file.read_bytes() == b"sleep\x007391\x00"
    except OSError:
        return False


def test_a_command_that_turns_out_to_be_missing_stops_the_run(stage):
    result = stage.command("no-such-agent")
    assert (result.state, "no-such-agent: command not found" in result.reason) == ("stopped", True)


def test_a_command_is_found_through_a_link_on_path_and_nothing_beside_it_is_shown(stage):
    stage.install("real", f"ls {stage.bin}")
    stage.install("credentials", "")
    (stage.bin / "agent").symlink_to("real")
    stage.run(more='worker=command; worker_command="agent --quietly"')
    assert stage.log("response.md") == "real"


def test_claudes_stream_gives_the_result_and_the_tool_calls(stage):
    calls = [{"type": "tool_use", "id": name, "name": name} for name in ("Read", "Bash")]
    results = [
        {"type": "tool_result", "tool_use_id": name, "is_error": name == "Bash"} for name in ("Read", "Bash")
    ]
    stream = printing(
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "x" * 500_000}, *calls]}},
        ["no", "event"],
        {"type": "user", "message": {"content": results}},
        {"type": "result", "is_error": False, "result": 'Looked. {"status": "partial_success"}'},
    )
    stage.install("claude", f'echo "$@" >&2; echo warning\n{stream}')
    result = stage.run('tools="read_file, bash", reasoning_effort=high', worker="claude-cli")
    assert (result.status, stage.log("response.md")[:7]) == ("partial_success", "Looked.")
    called = [(event.tool, event.error) for event in stage.project.heard(events.ToolCalled)]
    assert called == [("Read", False), ("Bash", True)]
    assert "--tools=Read,Bash --effort=high" in stage.log("output.txt")


@pytest.mark.parametrize(
    ("ending", "status", "said"),
    [
        ([{"type": "turn.completed"}], "success", "Edited."),
        ([{"type": "turn.failed", "error": {"message": "Out of room."}}], "fail", "Out of room."),
        ([], "fail", "ended without a result"),
    ],
)
def test_codex_must_finish_its_turn(stage, ending, status, said):
    items = [{"type": "file_change", "status": "completed"}, {"type": "agent_message", "text": "Edited."}]
    stage.install("codex", printing(*({"type": "item.completed", "item": item} for item in items), *ending))
    result = stage.run("worker=codex-cli", model="openai/gpt-6.2-sol")
    assert (result.status, said in stage.log("response.md")) == (status, True)
    assert [event.tool for event in stage.project.heard(events.ToolCalled)] == ["file_change"]


def test_a_program_works_on_a_draft_in_a_throwaway_checkout(stage):
    directory = stage.project.directory
    commit(directory, {"notes.txt": "old\n"})
    result = stage.run('worker=command, worker_command="echo new > notes.txt", draft="change"')
    assert (result.status, route(result), stage.project.read("notes.txt")) == ("success", "a", "old\n")
    [ref] = git(directory, "for-each-ref", "--format=%(refname)", "refs/attractor").split()
    assert git(directory, "show", f"{ref}:notes.txt") == "new"


@pytest.mark.parametrize(
    ("attributes", "options", "said"),
    [
        ("", {"worker": "claude-cli"}, "npm install --global @anthropic-ai/claude-code"),
        (
            "worker=codex-cli",
            {},
            "can't use anthropic/claude-sonnet-5-6. Give it a model written openai/NAME",
        ),
        ('worker=command, worker_command="no-such-agent -p"', {}, "`no-such-agent` is not on PATH"),
        ('worker=command, worker_command="cat"', {"sandbox": False}, "only in the sandbox"),
        ('tools="bash, report_finding"', {"worker": "claude-cli"}, "names report_finding"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run_begins(stage, attributes, options, said):
    # A program in the checkout is not the machine's own.
    stage.project.add("bin/claude", "#!/bin/sh")
    (stage.project.directory / "bin/claude").chmod(0o755)
    stage.variables["PATH"] = str(stage.project.directory / "bin")
    with pytest.raises(Fault) as refusal:
        stage.run(attributes, **options)
    assert (said in str(refusal.value), stage.project.logs.exists()) == (True, False)


@pytest.mark.parametrize(
    ("graph", "said"),
    [
        (
            'a [worker=codex-cli, tools="bash, define_done"]',
            "names define_done, which the worker codex-cli can't",
        ),
        ('worker="claude-cli"; "tool_hooks.pre"="./guard"; a', "has tool hooks"),
        ("a [worker=command]", "no command to run"),
        ('worker="claude"; a', 'has worker="claude"'),
    ],
)
def test_lint_says_what_a_program_cannot_do(project, graph, said):
    [error] = project.lint(f"{graph} start -> a -> exit").errors
    assert said in error.message


def test_lint_knows_the_attributes_of_programs(project):
    graph = "worker=command; worker_command=cat; a [prompt=A, worker_command=tac] start -> a -> exit"
    assert project.lint(graph).diagnostics == []


def test_a_programs_model_calls_are_spans_of_its_step(stage):
    spans = []

    def collect(exchange):
        request = ExportTraceServiceRequest.FromString(exchange.data)
        spans.extend(
            one for part in request.resource_spans for scope in part.scope_spans for one in scope.spans
        )
        exchange.send_json(200, {})

    collector = Server(collect)
    stage.variables["OTEL_EXPORTER_OTLP_ENDPOINT"] = f"http://127.0.0.1:{collector.server_address[1]}"
    stage.send(("/v1/messages", {"messages": [{"role": "user", "content": "Hello?"}], "max_tokens": 100}))
    collector.stop()
    chat, step = spans
    assert (chat.name, chat.parent_span_id) == ("chat claude-sonnet-5-6", step.span_id)
    assert "gen_ai.usage.output_tokens" in [attribute.key for attribute in chat.attributes]


def test_a_graphs_bound_on_tools_holds_for_a_program(stage):
    assert "Read-only file system" in stage.command("touch made", more='tools="read_file, bash"').reason


@pytest.mark.campaign
def test_no_program_runs_on_a_forks_code(hub, runner):
    pipeline = 'digraph { a [worker=command, worker_command="cat"] start -> a -> exit }'
    pull = open_pull(hub, {".github/attractor/pr-review.dot": pipeline}, fork=True)
    job = runner.job(pull, event="pull_request_target").run()
    assert (job.code, "a fork's code is never run" in job.stdout + job.stderr) == (1, True)
