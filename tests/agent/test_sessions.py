"""Sessions: their lives, and what is stored of them."""

import asyncio
import json
import shutil
import sys
from pathlib import Path

import pytest

from attractor.agent import (
    AgentError,
    ConversationMessage,
    SessionOptions,
    SessionRecord,
    TextPart,
    TurnInput,
)
from tests.agent.hosts import call, declared, synchronous, watch
from tests.llm.conversing import canned
from tests.standins.models import Say

SAMPLE = Path(__file__).with_name("session-1.jsonl")
"""Written by the first version, from model-written replies. Every later version must resume it."""
NAMED = SessionOptions(session_id="my-session")
DIES = """
import asyncio, os, sys
from attractor.agent import AgentOptions, SessionOptions, Tool, create_agent

async def wait(arguments, context):
    print("waiting", flush=True)
    await asyncio.Event().wait()

async def main():
    tools = [Tool("wait", "Waits.", {"type": "object"}, wait)]
    agent = await create_agent(AgentOptions(tools=tools, approvals="allow"))
    session = await agent.create_session(SessionOptions("my-session"))
    await session.run("First.")
    await session.run("Second.")

asyncio.run(main())
"""


async def code_of(pending):
    with pytest.raises(AgentError) as refusal:
        await pending
    return refusal.value.code


@synchronous
async def test_a_session_is_resumed_by_another_agent_with_its_own_provider_model_and_effort(host):
    host.script(Say("Noted.", thinking="Seven."))
    async with await host.agent(tools=[]) as first:
        session = await first.create_session(SessionOptions(model="claude-opus-5-6", reasoning_effort="high"))
        result, info = await session.run("Remember seven."), session.info
    second = await host.agent("openai", tools=[], reasoning_effort="low", environment=host.variables())
    assert await second.list_sessions() == [info]
    resumed = await second.resume_session(info.session_id)
    seen = await watch(await resumed.start_turn("What was it?"))
    request = host.models.requests[-1]
    assert resumed.info == SessionRecord(info.session_id, "durable", "anthropic", "claude-opus-5-6", "high")
    assert (request.model, request.prompt, request.turn) == ("claude-opus-5-6", "Remember seven.", 1)
    assert ("'high'" in str(request.body), "signature" in str(request.body)) == (True, True)
    assert (resumed.history[0].input, resumed.history[0].result) == (
        TurnInput([TextPart("Remember seven.")]),
        result,
    )
    assert (seen.of("turn_started")[0].continuation, list(host.directory.iterdir())) == ("resumed", [])
    assert host.stored[0].parent.stat().st_mode & 0o077 == 0


@synchronous
async def test_reasoning_is_left_behind_when_the_prompt_or_the_provider_changes(host):
    host.script(*[Say("Yes.", thinking="Hm.")] * 3)
    async with await host.agent(tools=[]) as first:
        await (await first.create_session(NAMED)).run("One.")
    second = await host.agent(tools=[], instructions="Be brief.", environment=host.variables("openai"))
    async with await second.resume_session("my-session") as session:
        await session.run("Two.")
        await session.set_model("openai", "gpt-6.2-sol", "low")
    result = await (await second.resume_session("my-session")).run("Three.")
    assert (result.state, host.models.requests[-1].model, host.models.requests[-1].turn) == (
        "success",
        "gpt-6.2-sol",
        2,
    )
    assert not any("Hm." in str(request.body) for request in host.models.requests)


@synchronous
async def test_one_handle_holds_a_session_and_a_deleted_one_is_gone(host):
    agent, other = await host.agent(tools=[]), await host.agent(tools=[])
    session = await agent.create_session(NAMED)
    assert await code_of(other.create_session(NAMED)) == "already_exists"
    assert await code_of(other.resume_session("my-session")) == "session_in_use"
    assert await code_of(agent.delete_session("my-session")) == "session_in_use"
    assert await code_of(agent.create_session(SessionOptions("../elsewhere"))) == "session_id_invalid"
    await session.close()
    assert await code_of(other.create_session(NAMED)) == "already_exists"
    assert await code_of(agent.delete_session("my-session/../my-session")) == "not_found"
    await other.delete_session("my-session")
    assert await code_of(agent.resume_session("my-session")) == "not_found"
    assert (await agent.list_sessions(), host.stored) == ([], [])


@synchronous
async def test_an_ephemeral_session_can_be_seeded_and_leaves_nothing(host):
    agent = await host.agent(tools=[])
    past = [
        ConversationMessage("user", [TextPart("Hello.")]),
        ConversationMessage("assistant", [TextPart("Hi.")]),
    ]
    seeded = TurnInput([TextPart("And?")], history=past)
    async with await agent.create_session(SessionOptions("my-session", "ephemeral")) as session:
        await session.run(seeded)
        assert (session.history[0].input, await code_of(session.run(seeded))) == (seeded, "invalid_input")
    assert (host.models.requests[0].prompt, host.models.requests[0].latest) == ("Hello.", "And?")
    assert (await code_of(agent.resume_session("my-session")), host.stored) == ("not_found", [])


@synchronous
async def test_a_fork_has_its_parents_past_and_a_future_of_its_own(host):
    agent = await host.agent(tools=[])
    parent = await agent.create_session()
    await parent.run("Shared.")
    async with await parent.fork() as child:
        await child.run("Only the child.")
        name = child.info.session_id
    await parent.run("Only the parent.")
    await (await agent.resume_session(name)).run("Again.")
    _, _, parents, childs = (str(request.body) for request in host.models.requests)
    assert ("Shared." in childs, "the child" in childs, "the parent" in childs) == (True, True, False)
    assert "the child" not in parents


@synchronous
async def test_closing_cancels_a_running_turn_and_drains_it_and_later_calls_fail(host):
    host.script([call("bash", command="touch begun; sleep 600"), call("write_file", path="late", content="")])
    agent = await host.agent()
    session = await agent.create_session(NAMED)
    turn = await session.start_turn("Go.")
    while not (host.directory / "begun").exists():
        await asyncio.sleep(0.01)
    assert await code_of(session.run("More.")) == await code_of(session.fork()) == "busy"
    await asyncio.gather(agent.close(), agent.close())
    await agent.close()
    resumed = await (await host.agent()).resume_session("my-session")
    seen = await watch(turn)
    assert (seen.result.state, seen.code, seen.outcomes) == ("cancelled", "turn_cancelled", ["unknown"])
    later = (
        agent.create_session(),
        agent.resume_session("my-session"),
        agent.list_sessions(),
        session.run("Go."),
    )
    assert {await code_of(one) for one in (*later, agent.delete_session("my-session"))} == {"closed"}
    assert ((await resumed.run("Go on.")).state, host.results[-1]) == ("success", "Not run.")


@synchronous
async def test_a_kill_in_the_middle_of_a_turn_frees_the_session_and_keeps_the_turns_before(host):
    host.script(Say("One."), [call("wait")])
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", DIES, cwd=host.directory, env=host.variables(), stdout=asyncio.subprocess.PIPE
    )
    try:
        assert await process.stdout.readline() == b"waiting\n"
        agent = await host.agent(tools=[])
        assert await code_of(agent.resume_session("my-session")) == "session_in_use"
    finally:
        process.kill()
        await process.wait()
    with host.stored[0].open("a") as file:
        file.write('{"kind":"result","call_id":"hal')
    for text in ("Third.", "Fourth."):
        async with await agent.resume_session("my-session") as session:
            await session.run(text)
            asked = [turn.input.content[0].text for turn in session.history]
    assert (asked, "Second." in str(host.models.requests[-1].body)) == (
        ["First.", "Third.", "Fourth."],
        False,
    )


@synchronous
async def test_each_turn_only_appends_and_appends_as_much_as_the_last(host):
    session = await host.session(tools=[])
    copies = []
    for _ in range(12):
        await session.run("Go.")
        copies.append(host.stored[0].read_bytes())
    assert all(map(bytes.startswith, copies[1:], copies))
    assert len(copies[-1]) - len(copies[-2]) < 1.1 * (len(copies[1]) - len(copies[0]))


@synchronous
async def test_a_session_of_the_first_version_resumes_and_one_of_a_later_version_is_refused(host, tmp_path):
    for name in ("first-version", "later-version"):
        (tmp_path / "kept" / name).mkdir(parents=True)
    shutil.copy(SAMPLE, tmp_path / "kept/first-version/transcript.jsonl")
    (tmp_path / "kept/later-version/transcript.jsonl").write_text(
        SAMPLE.read_text().replace('"version":1', '"version":2')
    )
    agent = await host.agent(tools=["read_file"], sessions_directory=tmp_path / "kept")
    session = await agent.resume_session("first-version")
    assert [turn.result.state for turn in session.history] == ["success", "success"]
    assert (await session.run("Go on.")).state == "success"
    sent = json.dumps(host.models.requests[0].body)
    assert ("<your-latest-calls>" in sent, "I will read it." in sent) == (True, False)
    assert [record.session_id for record in await agent.list_sessions()] == ["first-version"]
    with pytest.raises(AgentError, match="later version"):
        await agent.resume_session("later-version")


@synchronous
async def test_a_turn_that_cannot_be_stored_fails_and_so_does_the_next(host):
    async def spoil(arguments, context):
        shutil.rmtree(host.stored[0].parent)
        return "Spoiled."

    host.script([call("spoil")])
    session = await host.session(tools=[declared("spoil", spoil)])
    seen = await watch(await session.start_turn("Go."))
    assert (seen.code, "sessions_directory" in seen.result.error.remedy) == ("internal_failed", True)
    assert await code_of(session.run("Again.")) == "internal_failed"


@synchronous
async def test_a_disk_that_is_full_for_a_moment_costs_one_turn_and_not_the_session(host):
    agent = await host.agent(tools=[])
    session = await agent.create_session(NAMED)
    await session.run("First.")
    file, aside = host.stored[0], host.home / "aside"
    file.rename(aside)
    file.symlink_to("/dev/full")
    assert await code_of(session.run("Second.")) == "internal_failed"
    aside.replace(file)
    file.write_bytes(file.read_bytes() + b'{"kind":"beg')
    assert await code_of(session.run("Third.")) == "internal_failed"
    await session.close()
    resumed = await agent.resume_session("my-session")
    assert ((await resumed.run("Fourth.")).state, len(resumed.history)) == ("success", 2)


@synchronous
async def test_claude_can_go_on_from_a_server_that_gives_every_call_one_id(host):
    piece = {"index": 0, "id": "call_0", "function": {"name": "own", "arguments": "{}"}}
    with canned([{"choices": [{"delta": {"tool_calls": [piece]}, "finish_reason": "tool_calls"}]}]) as (
        url,
        _,
    ):
        local = {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": url}
        session = await host.session(tools=[], environment=local, tool_error_policy="stop")
        for _ in range(2):
            await session.run(TurnInput([TextPart("Go.")], model="openai-compatible/local"))
    assert (await session.run("Go on.")).state == "success"
