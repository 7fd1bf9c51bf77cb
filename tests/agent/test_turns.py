"""A turn: its events, its tools and their approval, and how it ends."""

import asyncio
from contextlib import suppress

import pytest

from attractor.agent import (
    AgentError,
    ApprovalResponse,
    Budget,
    Selection,
    TextPart,
    ToolFailed,
    ToolOutcomeUnknown,
    TurnInput,
)
from tests.agent.hosts import call, declared, synchronous, watch
from tests.standins.models import Call, Drop, Refuse, Say

WRITE = call("write_file", path="a", content="written")
CUT = Say("So", calls=[WRITE], stop="length")
TOO_LONG = Refuse(400, "prompt is too long: 250000 tokens > 200000 maximum")


def giving(result):
    async def handler(arguments, context):
        if isinstance(result, BaseException):
            raise result
        return result

    return declared("own", handler)


@synchronous
async def test_a_turn_streams_its_text_its_reasoning_its_calls_and_its_usage(host):
    heard = []

    async def add(arguments, context):
        heard.append((arguments, context.call_id))
        return str(arguments["a"] + 1)

    host.script(Say("I will add one to that number.", [call("add", a=1)], thinking="Add."), Say("It is 2."))
    session = await host.session(tools=[declared("add", add, a={"type": "integer"})])
    turn = await session.start_turn(TurnInput([TextPart("Add.")]))
    seen = await watch(turn)
    [started], [called], [entry] = seen.of("turn_started"), seen.of("tool_call"), seen.result.usage.entries
    assert (started.continuation, started.reasoning_effort) == ("fresh", "medium")
    assert started.primary_actual == Selection("anthropic", "claude-sonnet-5-6")
    assert (seen.text, len(seen.of("output_delta")) > 2) == (
        "I will add one to that number.\n\nIt is 2.",
        True,
    )
    assert [one.text for one in seen.of("reasoning_delta") + seen.of("reasoning_final")] == ["Add.", "Add."]
    assert (heard, called.call.source, host.results) == ([({"a": 1}, called.call.call_id)], "caller", ["2"])
    assert entry.tokens_in == sum(request.usage.input for request in host.models.requests)
    assert (entry.model, entry.cost["USD"] > 0) == ("claude-sonnet-5-6", True)
    assert {(event.session_id, event.turn_id) for event in seen.events} == {
        (session.info.session_id, turn.info.turn_id)
    }
    assert session.history[0].result == seen.result
    with pytest.raises(AgentError, match="one reader"):
        turn.events()


@pytest.mark.parametrize(
    ("answer", "decision", "state", "code"),
    [
        ("allow", "allow", "success", None),
        ("deny", "deny", "success", None),
        (None, "unavailable", "failure", "approval_unavailable"),
        (ApprovalResponse("allow"), "allow", "success", None),
        (ApprovalResponse("deny", "Only read."), "deny", "success", None),
        (ApprovalResponse("cancel"), "cancel", "cancelled", "approval_cancelled"),
        (ApprovalResponse("yes"), "invalid", "failure", "approval_invalid"),
        (True, "invalid", "failure", "approval_invalid"),
        (KeyError("oops"), "invalid", "failure", "approval_invalid"),
        (asyncio.CancelledError(), "invalid", "failure", "approval_invalid"),
    ],
)
@synchronous
async def test_only_an_allow_lets_a_call_run(host, answer, decision, state, code):
    async def handler(request):
        assert (request.name, request.arguments, "write_file" in request.summary) == (
            WRITE.name,
            WRITE.arguments,
            True,
        )
        if isinstance(answer, BaseException):
            raise answer
        return answer

    approvals = answer if answer is None or isinstance(answer, str) else handler
    seen = await host.turn([WRITE], tools=["write_file"], approvals=approvals, tool_error_policy="stop")
    assert (seen.of("approval_decision")[0].resolution.decision, seen.result.state, seen.code) == (
        decision,
        state,
        code,
    )
    assert ((host.directory / "a").exists(), seen.outcomes == ["completed"]) == (decision == "allow",) * 2
    if decision == "deny":
        assert (seen.resolutions[0].error.code, seen.outcomes) == ("approval_denied", ["cancelled"])
        assert host.results[0].endswith(getattr(answer, "reason", "was not run."))


@pytest.mark.parametrize(
    ("result", "policy", "outcome", "code"),
    [
        (ToolFailed("No such user."), "continue", "failed", None),
        (ToolFailed("No such user."), "stop", "failed", "tool_failed"),
        (ToolOutcomeUnknown("It hung up."), "continue", "unknown", None),
        (ToolOutcomeUnknown("It hung up."), "stop", "unknown", "tool_completion_unknown"),
        (KeyError("user"), "continue", "failed", "tool_callback_failed"),
        (asyncio.CancelledError(), "continue", "failed", "tool_callback_failed"),
        ((TextPart("In a tuple."),), "stop", "completed", None),
        (7, "continue", "failed", "tool_result_invalid"),
        ("", "stop", "completed", None),
        ([TextPart("Half a pair: \ud83d")], "stop", "completed", None),
    ],
)
@synchronous
async def test_a_tools_error_goes_to_the_model_or_ends_the_turn_and_the_session_goes_on(
    host, result, policy, outcome, code
):
    host.script([call("own")])
    session = await host.session(tools=[giving(result)], tool_error_policy=policy)
    seen = await watch(await session.start_turn("Go."))
    assert (seen.outcomes, seen.code, (await session.run("Go on.")).state) == ([outcome], code, "success")
    assert not isinstance(result, Exception) or str(result) in host.results[0]


@synchronous
async def test_after_a_call_of_unknown_effect_the_model_may_only_look(host):
    host.add("b", "b")
    tools = [giving(ToolOutcomeUnknown()), "read_file", "write_file"]
    seen = await host.turn([call("own")], [call("read_file", path="b"), WRITE], tools=tools)
    assert (seen.outcomes, seen.code) == (["unknown", "completed", "cancelled"], "tool_recovery_blocked")
    assert seen.result.error.details == {"uncertain_call_id": seen.resolutions[0].call_id}


@synchronous
async def test_a_handler_that_has_met_a_failure_in_its_own_task_group_is_still_heard(host):
    async def recover(arguments, context):
        with suppress(ExceptionGroup):
            async with asyncio.TaskGroup() as group:  # before Python 3.13, this leaves the task cancelling
                group.create_task(giving(KeyError()).handler({}, context))
        return "Recovered."

    await host.turn([call("own")], tools=[declared("own", recover)])
    assert host.results == ["Recovered."]


@synchronous
async def test_stop_also_ends_the_turn_at_a_command_that_fails_or_at_arguments_that_do_not_fit(host):
    session = await host.session(tool_error_policy="stop")
    for wrong in (call("bash", command="false"), call("read_file", file="a")):
        host.script([wrong, WRITE])
        seen = await watch(await session.start_turn("Go."))
        assert (seen.code, seen.outcomes) == ("tool_failed", ["failed"])


@synchronous
async def test_a_handler_may_close_its_own_agent(host):
    host.script([call("own"), WRITE])
    agent = await host.agent(tools=[declared("own", lambda *_: agent.close()), "write_file"])
    seen = await watch(await (await agent.create_session()).start_turn("Go."))
    assert (seen.code, (host.directory / "a").exists()) == ("turn_cancelled", False)


@synchronous
async def test_malformed_arguments_and_unknown_tools_are_explained_and_run_nothing(host):
    async def never(arguments, context):
        raise AssertionError

    calls = [Call("add", '{"a": '), Call("add", "[1]"), call("add", a="one"), call("fly")]
    seen = await host.turn(calls, provider="openai", tools=[declared("add", never, a={"type": "integer"})])
    assert (seen.outcomes, seen.result.state) == (["failed"] * 4, "success")
    expected = ("one JSON object", "one JSON object", "'one' is not of type 'integer'", "no tool fly")
    assert all(map(str.__contains__, host.results, expected))


@pytest.mark.parametrize(
    ("options", "most"),
    [({}, 131_072), ({"tool_result_max_bytes": 999}, 999), ({"tool_result_max_bytes": None}, None)],
)
@synchronous
async def test_a_result_is_capped_in_bytes(host, options, most):
    text = f"head{'é' * 70_000}tail"
    seen = await host.turn([call("own")], tools=[giving(text)], **options)
    [told], [resolution] = host.results, seen.resolutions
    assert (told[:4], told[-4:], len(told.encode()) <= (most or 140_008)) == ("head", "tail", True)
    assert (resolution.truncated, resolution.original_bytes) == ((True, 140_008) if most else (False, None))
    assert (resolution.content == told == text) == (most is None)


@pytest.mark.parametrize(
    ("turns", "code", "said"),
    [
        ([Say("No.", stop="refusal")], "provider_failed", "refused"),
        ([Say(), Say("Here.")], None, "Here."),
        ([Say(), Say()], "provider_failed", "empty"),
        ([CUT, Say("Here.")], None, "So\n\nHere."),
        ([CUT, CUT], "provider_failed", "cut off"),
        (
            [Drop(during=Say("The same words come twice.")), Say("The same words come twice.")],
            None,
            "The same words come twice.",
        ),
        ([Refuse(401)], "provider_failed", "refused the key"),
        ([TOO_LONG], "context_exceeded", "outgrew"),
    ],
)
@synchronous
async def test_a_bad_reply_is_recovered_from_or_ends_the_turn_with_its_cause(host, turns, code, said):
    host.script(*turns)
    session = await host.session(tools=["write_file"])
    seen = await watch(await session.start_turn("Go."))
    assert (seen.code, said in seen.result.error.message if code else seen.text == said) == (code, True)
    assert ((await session.run("Again.")).state, (host.directory / "a").exists()) == ("success", False)


@pytest.mark.parametrize("where", ["at once", "model", "approval", "tool"])
@synchronous
async def test_a_cancelled_turn_starts_nothing_more_even_if_a_handler_ignores_it(host, where):
    reached, loop = asyncio.Event(), asyncio.get_running_loop()

    async def stall(place, answer):
        if place == where:
            reached.set()
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()
        return answer

    def reply(request):
        if where == "model":
            loop.call_soon_threadsafe(reached.set)
        return Say(calls=[call("own"), WRITE], delay=60 if where == "model" else 0)

    host.script(reply)
    tools = [declared("own", lambda *_: stall("tool", "Did it.")), "write_file"]
    session = await host.session(
        tools=tools, approvals=lambda _: stall("approval", ApprovalResponse("allow"))
    )
    turn = await session.start_turn("Go.")
    if where != "at once":
        await reached.wait()
    await asyncio.gather(turn.cancel(), turn.cancel())
    seen = await watch(turn)
    outcomes = {"approval": ["cancelled"], "tool": ["completed"]}.get(where, [])
    assert (seen.code, seen.outcomes, (host.directory / "a").exists()) == ("turn_cancelled", outcomes, False)
    host.script()
    assert (await session.run("Go on.")).state == "success"


@synchronous
async def test_giving_up_on_run_cancels_its_turn(host):
    host.script(Say("Late.", delay=60))
    session = await host.session(tools=[])
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(session.run("Go."), 0.05)
    assert session.history[0].result.state == "cancelled"


@pytest.mark.parametrize(
    ("budget", "reply", "cap"),
    [
        ({}, Say(calls=[call("own")], output_tokens=1_000_000), "$5"),
        ({"budget": Budget(usd=0.001)}, Say("Dear."), "$0.001"),
        ({"budget": Budget(minutes=0.001)}, Say("Late.", delay=60), "0.001 minutes"),
    ],
)
@synchronous
async def test_every_turn_has_caps_and_the_next_turn_goes_on_from_there(host, budget, reply, cap):
    host.script(reply)
    session = await host.session(tools=[giving("Fine.")])
    seen = await watch(await session.start_turn(TurnInput([TextPart("Go.")], **budget)))
    assert (seen.code, f"cap of {cap}." in seen.result.error.message) == ("bot.attractor.budget_spent", True)


@synchronous
async def test_follow_ups_wait_until_the_model_has_finished_and_steering_does_not(host):
    host.script([call("own")], Say("One."), Say("Two."), Say("Three."))
    session = await host.session(tools=[giving("Fine.")])
    session.follow_up("Then this.")
    session.follow_up("And this.")
    session.steer("Mind this.")
    result = await session.run("Go.")
    told = [request.latest or request.prompt for request in host.models.requests]
    assert told == ["Go.\nMind this.", "Go.\nMind this.", "Then this.", "And this."]
    assert result.content == [TextPart("One.\n\nTwo.\n\nThree.")]


@pytest.mark.parametrize(
    "given",
    [
        "",
        TurnInput([]),
        TurnInput(["text"]),
        TurnInput([TextPart("Go.")], budget=Budget(usd=0)),
        TurnInput([TextPart("Go.")], budget=Budget(minutes=float("inf"))),
        TurnInput([TextPart("Go.")], budget=Budget(tokens=0.5)),
        {"content": "Go."},
    ],
)
@synchronous
async def test_bad_input_is_refused_before_there_is_a_turn(host, given):
    session = await host.session(tools=[])
    with pytest.raises(AgentError) as refusal:
        await session.start_turn(given)
    assert (refusal.value.code, session.history, host.models.requests) == ("invalid_input", [], [])


@synchronous
async def test_a_fallback_model_takes_over_in_an_outage_and_is_named_in_the_usage(host):
    variables = host.variables("openai") | {"ATTRACTOR_FALLBACK_MODEL": "openai/gpt-6.2-sol"}
    down = Refuse(529, headers={"x-should-retry": "false"})
    seen = await host.turn(down, tools=[], environment=variables)
    assert (seen.text, seen.progress, seen.result.usage.entries[-1].provider) == (
        "Done.",
        ["notice"],
        "openai",
    )
