"""Making an agent: its options, what it captures, and its system prompt."""

import asyncio
import gc
import os
import pickle
import shutil
from pathlib import Path

import pytest

import attractor
from attractor import AgentError, AgentOptions, create_agent
from attractor.agent import BUILTIN_TOOLS, McpServer, Tool
from tests.agent.hosts import Host, call, declared, synchronous, watch
from tests.repositories import commit
from tests.standins.models import ModelStandIn, Refuse, Say


async def nothing(arguments, context):
    return ""


def test_the_options_are_a_closed_set_with_the_promised_defaults():
    given = {name: value for name, value in vars(AgentOptions()).items() if value is not None}
    assert given == {"tool_error_policy": "continue", "tool_result_max_bytes": 131_072}
    assert " ".join(vars(AgentOptions())) == (
        "provider model instructions reasoning_effort tools skills mcp_servers approvals tool_error_policy "
        "tool_result_max_bytes working_directory additional_directories environment sessions_directory"
    )


def test_every_name_of_the_library_can_be_imported_from_one_place():
    names = {}
    exec("from attractor.agent import *", names)
    assert (names["create_agent"], names["contract_version"]) == (attractor.create_agent, "agent-interface/1")


@pytest.mark.parametrize(
    ("options", "named", "remedy"),
    [
        ({"modle": "x"}, "modle", 'Did you mean "model"?'),
        ({"temperature": 0}, "temperature", "The options are"),
        ({"storage": "."}, "storage", "sessions_directory"),
        ({"model": "openai/gpt-6.2-sol"}, "model", "agree"),
        ({"tools": ["bash", "bash"]}, '"bash"', "Rename"),
        ({"tools": ["grep", declared("grep", nothing)]}, '"grep"', "Rename"),
        ({"tools": ["read_files"]}, "read_files", 'Did you mean "read_file"?'),
        ({"tools": "bash"}, "tools", "a list"),
        ({"tools": [Tool("look", "Looks.", {"type": "object"})]}, '"look" without a handler', "function"),
        ({"tools": [declared("a b", nothing)]}, "'a b'", "letters"),
        ({"tools": [declared("look", nothing, at={"type": "place"})]}, '"look"', "JSON Schema"),
        ({"working_directory": "/no/such"}, "working_directory names /no/such", "Create it"),
        ({"additional_directories": ["absent"]}, "project/absent", "Create it"),
        ({"skills": ["absent"]}, "skills", "Create it"),
        ({"sessions_directory": "/dev/null/sessions"}, "sessions_directory", "may write"),
        ({"sessions_directory": "/usr", "additional_directories": ["/usr"]}, "where the agent", "outside"),
        ({"environment": {"A=secret": "x"}}, "'A=...'", '"="'),
        ({"environment": {"": "x"}}, "environment", '"="'),
        ({"environment": {"PORT": 80}}, "PORT", "string"),
        ({"reasoning_effort": "hard"}, "reasoning_effort", "medium"),
        ({"reasoning_effort": "high", "model": "claude-haiku-4-5"}, "can't be honoured", "Leave it out"),
        ({"approvals": True}, "approvals", '"allow"'),
        ({"tool_error_policy": "retry"}, "tool_error_policy", '"stop"'),
        ({"tool_result_max_bytes": 0}, "tool_result_max_bytes", "positive"),
        ({"mcp_servers": [McpServer("a", "http", url="x", command="y")]}, "`command`", "Correct"),
    ],
)
@synchronous
async def test_a_bad_option_is_refused_by_name_and_with_a_remedy(host, options, named, remedy):
    with pytest.raises(AgentError) as refusal:
        await host.agent(**options)
    assert (refusal.value.code, refusal.value.category) == ("invalid_input", "input")
    assert named in refusal.value.message
    assert remedy in refusal.value.remedy
    assert pickle.loads(pickle.dumps(refusal.value)) == refusal.value


@synchronous
async def test_a_field_set_later_an_unknown_provider_and_a_missing_key_are_refused_too(host):
    late, unknown, keyless = (
        host.options(),
        host.options(),
        host.options(environment={"ANTHROPIC_API_KEY": ""}),
    )
    late.temperature, unknown.provider = 0, "antropic"
    for options, said in ((late, "temperature"), (unknown, '"anthropic"'), (keyless, "ANTHROPIC_API_KEY")):
        with pytest.raises(AgentError, match=said):
            await create_agent(options)


@synchronous
async def test_the_tools_are_the_built_in_ones_without_the_web_or_else_exactly_those_given(host):
    for tools in (None, [], ["web_fetch", "apply_patch", declared("grep", nothing)]):
        await host.turn(tools=tools)
    usual, none, given = (request.tools for request in host.models.requests)
    assert (
        usual
        == [*BUILTIN_TOOLS]
        == ["read_file", "write_file", "edit_file", "glob", "grep", "bash", "delegate"]
    )
    assert (none, given) == ([], ["web_fetch", "apply_patch", "grep"])


@synchronous
async def test_construction_captures_the_environment_the_directories_and_the_options(host, monkeypatch):
    for name, value in host.variables().items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(host.directory.parent)
    tools = ["write_file"]
    options = AgentOptions(
        model="claude-sonnet-5-6", working_directory="project", tools=tools, approvals="allow"
    )
    async with await create_agent(options) as agent:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "another-key")
        monkeypatch.chdir("/")
        options.approvals = "deny"
        tools.clear()
        host.script([call("write_file", path="a", content="here")])
        result = await (await agent.create_session()).run("Go.")
    assert (result.state, host.read("a"), Path.cwd()) == ("success", "here", Path("/"))


@synchronous
async def test_two_agents_with_their_own_keys_and_directories_run_side_by_side(host, tmp_path):
    before, both = (dict(os.environ), Path.cwd()), asyncio.Barrier(2)

    async def meet(arguments, context):
        await both.wait()
        return "Met."

    async def work(one, name):
        turn = [call("meet"), call("bash", command="echo -n $WHO > who")]
        return await one.turn(turn, tools=["bash", declared("meet", meet)], environment={"WHO": name})

    with ModelStandIn() as models:
        models.key = "the-second-model-key"
        (tmp_path / "second").mkdir()
        other = Host(tmp_path / "second", models)
        other.agents = host.agents
        seen = await asyncio.gather(work(host, "first"), work(other, "second"))
    assert [one.result.state for one in seen] == ["success", "success"]
    assert (host.read("who"), other.read("who")) == ("first", "second")
    assert (dict(os.environ), Path.cwd()) == before


@synchronous
async def test_a_misspelled_provider_in_a_models_name_is_refused(host):
    options = host.options(model="antropic/claude-sonnet-5-6")
    options.provider = None
    with pytest.raises(AgentError, match='Did you mean "anthropic"'):
        await create_agent(options)


@synchronous
async def test_a_session_works_on_when_its_caller_has_let_go_of_the_agent(host):
    commit(host.directory, {"a": "a"})
    session = await (await create_agent(host.options())).create_session()
    gc.collect()
    host.script([call("bash", command="git status")])
    async with session:
        assert (await watch(await session.start_turn("Go."))).outcomes == ["completed"]


def test_an_agent_is_refused_outside_the_event_loop_that_made_it(host):
    async def begin():
        agent = await host.agent(tools=[])
        return agent, await agent.create_session()

    agent, session = asyncio.run(begin())
    for use in (agent.create_session(), session.run("Go.")):
        with pytest.raises(AgentError, match=r"another event loop.*one asyncio\.run"):
            asyncio.run(use)
    asyncio.run(agent.close())


@pytest.mark.parametrize("file", ["project/a.json", "project/part/a.json", "extra/a.json"])
@synchronous
async def test_a_credentials_file_that_the_model_could_read_is_refused(host, tmp_path, monkeypatch, file):
    commit(host.directory, {"part/a": "a"})
    (tmp_path / "extra").mkdir()
    monkeypatch.chdir(tmp_path)
    cloud = host.variables("vertex") | {
        "CLOUDSDK_AUTH_ACCESS_TOKEN": "",
        "GOOGLE_APPLICATION_CREDENTIALS": file,
    }
    options = {"working_directory": "project/part", "additional_directories": ["../../extra"], "tools": []}
    with pytest.raises(AgentError, match="where a model could read it"):
        await host.agent("vertex", model="claude-sonnet-5-6", environment=cloud, **options)
    session = await host.session(environment=cloud, **options)
    monkeypatch.chdir("/")
    with pytest.raises(AgentError, match="where a model could read it"):
        await session.set_model("vertex", "claude-sonnet-5-6")


@synchronous
async def test_a_key_that_the_provider_quotes_is_not_in_the_error(host):
    seen = await host.turn(Refuse(400, f"{'.' * 290}{host.models.key} is over its quota"), tools=[])
    assert (seen.code, host.models.key[:9] in repr(seen.events)) == ("provider_failed", False)


@synchronous
async def test_a_repository_that_commands_cannot_take_over_is_not_blamed_on_the_provider(host):
    commit(host.directory, {"a": "a"})
    session = await host.session()
    commit(host.directory, {"b": "b"})
    host.add(".git/rebase-merge/git-rebase-todo", "")
    failure = (await session.run("Go.")).error
    assert (failure.code, "rebase" in failure.message, "--" in failure.remedy) == (
        "engine_unavailable",
        True,
        False,
    )


@pytest.mark.parametrize("sandbox", [True, False])
@synchronous
async def test_no_key_reaches_a_command_an_event_or_the_stored_session(host, sandbox):
    key = host.models.key
    host.add("leak", key)
    host.script([call("bash", command="env | rev"), call("read_file", path="leak")])
    given = {"COPY": f"Bearer {key}", "OPENAI_API_KEY": "short", "OWN": "mine"}
    given |= {
        "OTEL_EXPORTER_OTLP_HEADERS": f"team={key[1:]}",
        "OPENAI_BASE_URL": f"http://a:{key[1:]}@127.0.0.1",
    }
    options = host.options(environment=given)
    async with await create_agent(options, sandbox=sandbox) as agent:
        seen = await watch(await (await agent.create_session()).start_turn(f"The key is {key}."))
    variables = host.results[0][::-1]
    assert ("OWN=mine" in variables, key[1:] in variables, "_API_KEY" in variables) == (True, False, False)
    assert key not in host.stored[0].read_text() + repr(seen.events) + repr(options) + host.results[1]


@synchronous
async def test_work_stays_in_the_agents_directories_and_out_of_its_sessions(host, tmp_path):
    (extra := tmp_path / "extra").mkdir()
    (tmp_path / "private").write_text("secret")
    seen = await host.turn(
        [
            call("write_file", path="../extra/a", content="a"),
            call("bash", command=f"cp {extra}/a {extra}/b"),
            call("write_file", path="../outside", content="x"),
            call("bash", command="cat ../private"),
            call("bash", command="cat kept/*/transcript.jsonl"),
        ],
        additional_directories=["../extra"],
        sessions_directory=host.directory / "kept",
    )
    assert seen.outcomes == ["completed", "completed", "failed", "failed", "failed"]
    assert ((extra / "b").read_text(), (tmp_path / "outside").exists()) == ("a", False)


@synchronous
async def test_in_part_of_a_repository_the_rest_is_read_and_not_written_and_commits_are_kept(host):
    commit(host.directory, {"top": "top\n", "part/a": "a\n"})
    identity = "-c user.name=Test -c user.email=test@example.com"
    calls = [call("read_file", path="../top"), call("write_file", path="../top", content="")]
    calls.append(call("bash", command=f"git {identity} commit -q --allow-empty -m 'By the agent'"))
    seen = await host.turn(calls, working_directory=host.directory / "part")
    log = await asyncio.create_subprocess_exec("git", "log", "-1", cwd=host.directory, stdout=-1)
    assert seen.outcomes == ["completed", "failed", "completed"]
    assert b"By the agent" in (await log.communicate())[0]


@synchronous
async def test_where_there_is_no_sandbox_bash_is_refused_and_the_other_tools_work(host, tmp_path):
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    without = {"PATH": str(programs)}
    with pytest.raises(AgentError, match=r"bubblewrap.*sandbox=False") as refusal:
        await host.agent(environment=without, working_directory=host.directory)
    seen = await host.turn(
        [call("write_file", path="a", content="")], environment=without, tools=["write_file", "glob"]
    )
    assert (refusal.value.code, seen.outcomes) == ("engine_unavailable", ["completed"])


@synchronous
async def test_a_search_without_a_sandbox_runs_no_program_that_the_model_could_edit(host, tmp_path):
    (programs := tmp_path / "bin").mkdir()
    for name in ("bash", "git", "cut", "head"):
        (programs / name).symlink_to(shutil.which(name))
    host.add(".venv/bin/git", "#!/bin/sh\necho edited\n")
    (host.directory / ".venv/bin/git").chmod(0o755)
    host.add("a.txt", "a")
    without = {"PATH": f"{host.directory}/.venv/bin:{programs}"}
    await host.turn([call("glob", pattern="*.txt")], environment=without, tools=["glob"])
    assert host.results == ["a.txt"]


@pytest.mark.parametrize("instructions", [None, "Answer in French."])
@synchronous
async def test_the_system_prompt_ends_with_the_users_guidance_and_then_the_projects(host, instructions):
    commit(host.directory, {"AGENTS.md": "Root rule.", "CLAUDE.md": "Shadowed.", "other/AGENTS.md": "Aside."})
    host.add("a/CLAUDE.md", "Claude rule.")
    host.add("a/GEMINI.md", "Gemini rule.")
    host.add("a/b/AGENTS.md", b"\xef\xbb\xbfNear\r\nrule.\r\n")
    (host.directory.parent / "AGENTS.md").write_text("Above.")
    (user := host.home / ".config/attractor").mkdir(parents=True)
    (user / "AGENTS.md").write_text("User rule.")
    here = host.directory / "a/b"
    await host.turn(
        [call("delegate", instruction="Look.")],
        instructions=instructions,
        working_directory=here,
        tools=["delegate"],
    )
    parent, child, _ = host.models.requests
    guidance = (
        "The user's AGENTS.md:\nUser rule.\n\nAGENTS.md:\nRoot rule.\n\na/CLAUDE.md:\nClaude rule.\n\n"
        "a/b/AGENTS.md:\nNear\nrule."
    )
    assert (parent.system.endswith(guidance), child.system.endswith(guidance)) == (True, True)
    assert str(child.body).count("Root rule.") == 1
    assert parent.system.startswith(instructions or "You are a coding agent")
    assert (f"Working directory: {here}" in parent.system) == (instructions is None)


@synchronous
async def test_guidance_is_bounded_and_is_not_read_through_a_link_out_of_the_project(host, tmp_path):
    (tmp_path / "private").write_text("Not for the model.")
    (host.directory / "AGENTS.md").symlink_to(tmp_path / "private")
    host.add("CLAUDE.md", "rule " * 20_000)
    await host.turn(tools=[])
    system = host.models.requests[0].system
    assert ("Not for the model" in system, system.endswith("[The rest is cut.]"), len(system) < 34_000) == (
        False,
        True,
        True,
    )


@synchronous
async def test_a_skill_is_listed_and_is_paid_for_only_when_it_is_loaded(host):
    host.add("skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up.\n---\nSweep first.")
    await host.turn([call("load_skill", name="tidy")], Say("Swept."), skills=["skills"], tools=[])
    system = host.models.requests[0].system
    assert ("tidy: Tidies up." in system, "Sweep" in system, host.results) == (True, False, ["Sweep first."])
