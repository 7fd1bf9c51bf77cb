import json

import pytest

from attractor.agent import Budget, SessionOptions, TextPart, TurnInput
from tests.agent.hosts import MODELS, call, declared, synchronous, watch
from tests.standins.models import Refuse, Say

TOO_LONG = Refuse(400, "prompt is too long: 250000 tokens > 200000 maximum")


async def page(arguments, context):
    return f"Page {arguments['n']} says: {'words ' * arguments['words']}"


PAGE = declared("page", page, n={"type": "integer"}, words={"type": "integer"})


def reading(n, words=200, **more):
    return Say(calls=[call("page", n=n, words=words)], thinking="On.", **more)


@pytest.mark.parametrize("provider", MODELS)
@synchronous
async def test_before_the_context_fills_it_is_summed_up_and_a_resumed_session_sees_the_same(host, provider):
    # The provider's own count says how full the context is.
    host.script(reading(1), reading(2, output_tokens=1_000_000), Say("I read two pages."), reading(3))
    agent = await host.agent(provider, tools=[PAGE])
    async with await agent.create_session(SessionOptions("my-session")) as session:
        seen = await watch(
            await session.start_turn(TurnInput([TextPart("Read on.")], budget=Budget(usd=100)))
        )
    await (await agent.resume_session("my-session")).run("More.")
    _, _, summing, after, last, resumed = host.models.requests
    assert (seen.progress, seen.text, summing.turn, after.turn) == (["compaction"], "Done.", 2, 0)
    assert after.prompt.startswith("Read on.\n")
    assert [text in after.prompt for text in ("I read two pages.", "Page 2 says", "Page 1 says")] == [
        True,
        True,
        False,
    ]
    assert (resumed.prompt, resumed.turn) == (last.prompt, 2)
    stored = host.stored[0].read_text()
    [ledger] = [entry["dropped"] for entry in map(json.loads, stored.splitlines()) if "dropped" in entry]
    assert (ledger["messages"], len(ledger["calls"]), "Page 1 says" in stored) == (4, 2, True)


@synchronous
async def test_with_a_smaller_context_than_was_thought_it_recovers_and_then_compacts_in_time_and_seldom(host):
    pages, refused = iter(range(40)), []

    def reply(request):
        if len(json.dumps(request.body)) > 60_000:
            refused.append(request)
            return TOO_LONG
        if "call no tool" in request.latest:
            return Say("Notes.")
        return Say("Done.") if (n := next(pages, None)) is None else reading(n, words=600)

    seen = await host.turn(*[reply] * 60, tools=[PAGE])
    assert (seen.text, len(refused), seen.progress) == ("Done.", 1, ["compaction"] * 3)


@synchronous
async def test_a_request_that_can_never_fit_fails_its_turn_and_not_the_next(host):
    host.models.script = lambda request: TOO_LONG if len(request.prompt) > 9_000 else Say("Done.")
    session = await host.session(tools=[])
    first, second = await session.run("word " * 2_000), await session.run("Something short.")
    assert (first.error.code, second.state) == ("context_exceeded", "success")


@synchronous
async def test_a_context_that_is_mostly_its_system_prompt_is_not_compacted_again_and_again(host):
    turns = [reading(0), TOO_LONG, *map(reading, range(1, 4))]
    seen = await host.turn(*turns, tools=[PAGE], instructions="Mind the details. " * 3_000)
    assert (seen.text, seen.progress, len(host.models.requests)) == ("Done.", ["compaction"], 6)
