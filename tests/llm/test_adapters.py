"""The three wire formats behave alike behind one protocol."""

import asyncio
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from attractor.llm.errors import ContextFull
from attractor.llm.metered import Metered
from attractor.llm.model import Request, ToolSpec
from attractor.llm.providers import connect, find_endpoint
from attractor.record.budget import Budget, Caps
from attractor.record.entries import Begun
from attractor.record.faults import BudgetSpent, Fault, Outage
from attractor.record.journal import VERSION, Journal
from attractor.record.secrets import Secrets
from attractor.record.transcript import Prompt, ToolResult
from tests.standins.models import Call, Drop, Refuse, Say

MODELS = [
    "anthropic/claude-sonnet-5-6",
    "openai/gpt-6.2-sol",
    "openai/gpt-4o",
    "openai-compatible/gpt-4o",
    "gemini/gemini-3.5-flash",
    "bedrock/us.anthropic.claude-sonnet-5-6",
    "vertex/claude-sonnet-5-6",
    "azure/gpt-6.2-sol",
]
TOOL = ToolSpec("look", "Looks.", {"type": "object", "properties": {"at": {"type": "string"}}})
LONG = Prompt(text="A long brief. " * 1000, shared=True)


@pytest.fixture(params=MODELS)
def model(request):
    return request.param


@pytest.fixture
def journal(tmp_path):
    return Journal.create(tmp_path, Secrets(), Begun(version=VERSION, pipeline="p", params={}, time=""))


@pytest.fixture
def converse(model, models, journal):
    """Gives the replies. Each tool call is answered, and a reply without one gets another prompt."""

    async def talk(turns, environment, usd, effort):
        endpoint = find_endpoint(model, models.environment(model.split("/")[0]) | environment)
        metered = Metered(connect(endpoint), endpoint, Budget(Caps(usd, 1, 10**6), journal))
        messages, replies = [LONG, Prompt(text="Begin.")], []
        try:
            for _ in range(turns):
                replies.append(await metered.reply(Request("a#1", "Be brief.", messages, [TOOL], effort)))
                answers = [
                    ToolResult(call_id=call.id, text=f"Saw {call.arguments}") for call in replies[-1].calls
                ]
                messages += [replies[-1], *(answers or [Prompt(text="Go on.")])]
        finally:
            await metered.close()
        return replies

    return lambda turns=1, environment=None, usd=2, effort="": asyncio.run(
        talk(turns, environment or {}, usd, effort)
    )


def in_turn(*answers):
    waiting = list(answers)
    return lambda request: waiting.pop(0)


def test_text_tool_calls_and_reasoning_make_the_round_trip(models, converse):
    calls = [Call("look", {"at": "café\n"}), Call("look", {})]
    models.script = in_turn(
        Say("One é", calls=calls, thinking="Hm."), Say(calls=calls[:1], thinking=""), Say("End")
    )
    first, _, last = converse(3, effort="high")
    assert (first.text, first.stop, last.text, last.calls) == ("One é", "end", "End", ())
    assert [json.loads(call.arguments) for call in first.calls] == [{"at": "café\n"}, {}]
    assert models.requests[1].results == [f"Saw {call.arguments}" for call in first.calls]
    assert all(request.body["stream"] and request.system == "Be brief." for request in models.requests)


@pytest.mark.parametrize(
    ("answer", "stop"),
    [
        (Say(), "end"),
        (Say(" \n"), "end"),
        (Say(thinking="Only thought", stop="length"), "length"),
        (Say(calls=[Call("look", '{"at": "cut')], stop="length"), "length"),
        (Say("No.", stop="refusal"), "refusal"),
    ],
)
def test_a_conversation_stays_valid_after_an_odd_reply(models, converse, answer, stop):
    models.script = in_turn(answer, Say("End"))
    odd, following = converse(2)
    assert (odd.stop, following.text) == (stop, "End")


def test_a_long_conversation_is_read_from_the_cache_and_counted_as_billed(models, converse, journal):
    models.script = lambda request: Say(calls=[Call("look", {"at": str(n)}) for n in range(15)])
    replies = converse(4)
    for reply, request in zip(replies, models.requests, strict=True):
        usage = reply.usage
        assert (usage.input, usage.cache_write, usage.cache_read, usage.output) == request.usage
    for earlier, later in zip(models.requests, models.requests[1:], strict=False):
        assert later.usage.cache_read >= 0.95 * earlier.usage.input
    assert journal.usage.usd == pytest.approx(sum(reply.usage.usd for reply in replies))


@pytest.mark.parametrize("model", ["anthropic/claude-sonnet-4-5"])
def test_cost_follows_the_published_prices(models, converse):
    models.script = lambda request: Say("Done", output_tokens=1000)
    usage = converse(2)[1].usage
    per_million = 3 * usage.input + 3.75 * usage.cache_write + 0.3 * usage.cache_read + 15 * 1000
    assert usage.cache_read > 0
    assert usage.usd == pytest.approx(per_million / 10**6)


@pytest.mark.parametrize(
    "trouble", [Refuse(429), Refuse(500), Refuse(529), Drop(), Drop(error=True), Drop(cleanly=True)]
)
def test_passing_trouble_is_retried(models, converse, trouble):
    models.script = in_turn(trouble, Say("Whole"))
    assert converse()[0].text == "Whole"


@pytest.mark.parametrize("model", ["openai/gpt-6.2-sol"])
@pytest.mark.parametrize("form", ["nested", "failed"])
def test_the_other_error_events_of_responses_are_retried(models, converse, form):
    models.script = in_turn(Drop(error=form), Say("Whole"))
    assert converse()[0].text == "Whole"


@pytest.mark.parametrize(
    ("trouble", "kind", "words"),
    [
        (Refuse(503), Outage, "Try again later"),
        (Drop(), Outage, "kept breaking off"),
        (Refuse(401), Fault, "Check [A-Z_]+ and its access"),
        (Refuse(400, "Your credit balance is too low"), Fault, "credit"),
        (Refuse(400, "prompt is too long: 2000000 tokens"), ContextFull, "too long"),
    ],
)
def test_lasting_trouble_is_named(models, converse, trouble, kind, words):
    models.script = lambda request: trouble
    with pytest.raises(kind, match=words) as raised:
        converse()
    assert type(raised.value) is kind


@pytest.mark.parametrize("model", ["openai-compatible/gpt-4o"])
def test_a_server_that_is_not_there_is_an_outage(converse):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(Outage, match="could not be reached"):
            converse(environment={"OPENAI_BASE_URL": f"http://127.0.0.1:{unused.getsockname()[1]}/v1"})


def test_the_last_reply_is_kept_short_enough_to_afford(models, converse, journal):
    models.script = lambda request: Say("Long", output_tokens=request.max_tokens)
    with pytest.raises(BudgetSpent, match=r"\$0.25"):
        converse(5, usd=0.25)
    assert models.requests[-1].max_tokens < models.requests[0].max_tokens
    assert 0.2 < journal.usage.usd <= 0.25


def test_a_server_with_a_lower_output_limit_is_asked_for_less(models, converse):
    models.script = lambda request: (
        Say("Fits") if request.max_tokens <= 4096 else Refuse(400, "max_tokens is too large")
    )
    assert [reply.text for reply in converse(2)] == ["Fits", "Fits"]
    assert [request.max_tokens for request in models.requests] == [16000, 8000, 4000, 4000]


@pytest.mark.parametrize("model", ["openai-compatible/other"])
def test_calls_without_an_index_stay_apart_and_their_reasoning_goes_back(converse):
    bodies = []
    signed = {"extra_content": {"google": {"thought_signature": "s"}}}
    calls = [
        {
            "id": name,
            "type": "function",
            "function": {"name": "look", "arguments": f'{{"at": "{name}"}}'},
            **more,
        }
        for name, more in (("a", signed), ("b", {}))
    ]
    deltas = [{"reasoning_content": "Hm."}, *({"tool_calls": [call]} for call in calls)]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()
            for delta in deltas:
                chunk = {"choices": [{"delta": delta, "finish_reason": "stop"}]}
                self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            first, _ = converse(2, {"OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}"})
        finally:
            server.shutdown()
    assert bodies[1]["messages"][2] == {
        "role": "assistant",
        "content": None,
        "reasoning_content": "Hm.",
        "tool_calls": calls,
    }
    assert first.usage.unpriced > 0
