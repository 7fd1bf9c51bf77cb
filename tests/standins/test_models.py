"""The model stand-in, with the providers' own SDKs as its clients."""

import json
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import anthropic
import httpx2
import openai
import pytest

from tests.standins.models import Call, Drop, ModelStandIn, Refuse, Say

CLAUDE = "claude-opus-5-5"
WIRES = ["anthropic", "responses", "chat"]
PATHS = {"anthropic": "/v1/messages", "responses": "/v1/responses", "chat": "/v1/chat/completions"}
STATUS_ERRORS = (anthropic.APIStatusError, openai.APIStatusError)
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
CLOSED = SCHEMA | {"additionalProperties": False}
MARK = {"cache_control": {"type": "ephemeral"}}
HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
LONG = "word " * 1000
WORK = Say("Reading “é” 🙂", calls=[Call("read", {"path": "a.py"}), Call("read", {})], thinking="Look first.")


def user(*content):
    return {"role": "user", "content": list(content)}


def assistant(*content):
    return {"role": "assistant", "content": list(content)}


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def result(call_id="c1", content="ok", **fields):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **fields}


def tool(wire, name="read", schema=SCHEMA, **fields):
    if wire == "anthropic":
        return {"name": name, "input_schema": schema, **fields}
    function = {"name": name, "parameters": schema, **fields}
    return {"type": "function"} | (function if wire == "responses" else {"function": function})


HI = {"role": "user", "content": "Hi"}
USE = {"type": "tool_use", "id": "c1", "name": "read", "input": {}}
CALL = {"type": "function_call", "call_id": "c1", "name": "read", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "c1", "output": "ok"}
CHAT_CALL = {
    "role": "assistant",
    "tool_calls": [{"id": "c1", "type": "function", "function": {"name": "read", "arguments": "{}"}}],
}
CHAT_RESULT = {"role": "tool", "tool_call_id": "c1", "content": "ok"}


def body_for(wire, history=(HI,), **fields):
    history = list(history)
    if wire == "anthropic":
        return {"model": CLAUDE, "max_tokens": 2000, "messages": history} | fields
    if wire == "responses":
        return {"model": "gpt-5.6", "store": False, "input": history} | fields
    return {"model": "gpt-5.6", "messages": history} | fields


class Clients:
    """The SDKs, set to reject any reply or event that departs from their own types."""

    def __init__(self, models, **options):
        options = {"api_key": models.key, "max_retries": 0, "_strict_response_validation": True} | options
        # Loading certificates would take most of each test's time, and the stand-in has no TLS.
        self.http = httpx2.Client(verify=False, trust_env=False)
        claude = anthropic.Anthropic(
            base_url=models.environment("anthropic")["ANTHROPIC_BASE_URL"], http_client=self.http, **options
        )
        gpt = openai.OpenAI(
            base_url=models.environment("openai")["OPENAI_BASE_URL"], http_client=self.http, **options
        )
        self.apis = {"anthropic": claude.messages, "responses": gpt.responses, "chat": gpt.chat.completions}

    def create(self, wire, history=(HI,), **fields):
        return self.apis[wire].create(**body_for(wire), extra_body=body_for(wire, history, **fields))

    def events(self, wire, **fields):
        return list(self.apis[wire].create(**body_for(wire, **fields), stream=True))

    def accumulate(self, wire, history=(HI,), **fields):
        final = {"anthropic": "message", "responses": "response", "chat": "completion"}[wire]
        with self.apis[wire].stream(**body_for(wire), extra_body=body_for(wire, history, **fields)) as stream:
            return getattr(stream, f"get_final_{final}")()

    def continued(self, wire, history=(HI,), **fields):
        """The history, followed by the model's reply and a result for each of its calls."""
        reply = self.create(wire, history, **fields).to_dict()
        if wire == "anthropic":
            results = [result(b["id"], b["name"]) for b in reply["content"] if b["type"] == "tool_use"]
            return [*history, assistant(*reply["content"]), user(*results)]
        if wire == "responses":
            calls = [item for item in reply["output"] if item["type"] == "function_call"]
            outputs = [OUTPUT | {"call_id": call["call_id"], "output": call["name"]} for call in calls]
            return [*history, *reply["output"], *outputs]
        message = reply["choices"][0]["message"]
        answers = [{"tool_call_id": c["id"], "content": c["function"]["name"]} for c in message["tool_calls"]]
        return [*history, message, *(CHAT_RESULT | answer for answer in answers)]


@pytest.fixture
def models():
    with ModelStandIn() as models:
        yield models


@pytest.fixture
def connect(models):
    made = []

    def connect(**options):
        made.append(Clients(models, **options))
        return made[-1]

    yield connect
    for clients in made:
        clients.http.close()


@pytest.fixture
def sdk(connect):
    return connect()


def post(models, path, body, version="2023-06-01"):
    """For requests that an SDK would not send."""
    headers = {"authorization": f"Bearer {models.key}"} | ({"anthropic-version": version} if version else {})
    with closing(HTTPConnection(urlsplit(models.url).netloc)) as connection:
        connection.request("POST", path, json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, json.load(response)["error"]["message"]


def test_the_anthropic_accumulator_rebuilds_a_streamed_reply(models, sdk):
    models.script = lambda request: WORK
    message = sdk.accumulate("anthropic")
    thinking, said, first, second = message.content
    assert (thinking.thinking, said.text, message.stop_reason) == (WORK.thinking, WORK.text, "tool_use")
    assert (first.input, second.input) == ({"path": "a.py"}, {})
    assert (message.usage.input_tokens, 0, 0, message.usage.output_tokens) == models.requests[0].usage


def test_the_responses_accumulator_rebuilds_a_streamed_reply(models, sdk):
    models.script = lambda request: WORK
    response = sdk.accumulate("responses", reasoning={"summary": "auto"})
    reasoning, _, first, second = response.output
    assert (reasoning.summary[0].text, response.output_text) == (WORK.thinking, WORK.text)
    assert (first.arguments, second.arguments) == ('{"path": "a.py"}', "{}")
    assert (response.usage.input_tokens, 0, 0, response.usage.output_tokens) == models.requests[0].usage


def test_the_chat_accumulator_rebuilds_a_streamed_reply(models, sdk):
    models.script = lambda request: WORK
    completion = sdk.accumulate("chat", stream_options={"include_usage": True})
    (choice,), usage = completion.choices, completion.usage
    assert (choice.message.content, choice.finish_reason) == (WORK.text, "tool_calls")
    assert [call.function.arguments for call in choice.message.tool_calls] == ['{"path": "a.py"}', "{}"]
    assert (usage.prompt_tokens, 0, 0, usage.completion_tokens) == models.requests[0].usage


def test_a_chat_stream_has_no_usage_unless_asked(sdk):
    assert {chunk.usage for chunk in sdk.events("chat")} == {None}


@pytest.mark.parametrize("wire", WIRES)
def test_text_and_broken_arguments_arrive_verbatim_in_several_pieces(models, sdk, wire):
    models.script = lambda request: Say("ABCDEFGH", calls=[Call("read", "{IJKLMNO")])
    stream = json.dumps([event.to_dict() for event in sdk.events(wire)])
    places = [stream.find(f'"{piece}"') for piece in ("AB", "CD", "EF", "GH", "{I", "JK", "LM", "NO")]
    assert places[0] > 0
    assert places == sorted(places)


def test_an_empty_reply_has_no_content(models, sdk):
    models.script = lambda request: Say()
    assert sdk.accumulate("anthropic").content == []
    assert sdk.accumulate("responses").output == []
    assert not sdk.accumulate("chat").choices[0].message.content


def test_a_reply_cut_for_length_says_so(models, sdk):
    models.script = lambda request: Say("Half", stop="length", output_tokens=2000)
    message = sdk.accumulate("anthropic")
    assert (message.stop_reason, message.usage.output_tokens) == ("max_tokens", 2000)
    last = sdk.events("responses")[-1]
    assert (last.type, last.response.incomplete_details.reason) == (
        "response.incomplete",
        "max_output_tokens",
    )
    assert sdk.events("chat")[-1].choices[0].finish_reason == "length"


def test_a_refusal_takes_each_providers_form(models, sdk):
    models.script = lambda request: Say("No.", stop="refusal")
    assert sdk.accumulate("anthropic").stop_reason == "refusal"
    assert sdk.accumulate("responses").output[0].content[0].refusal == "No."
    assert sdk.accumulate("chat").choices[0].message.refusal == "No."


@pytest.mark.parametrize("wire", WIRES)
def test_a_script_sees_the_same_conversation_in_every_format(models, sdk, wire):
    models.script = lambda request: Say("On it.", calls=[Call("one"), Call("two")], thinking="Hm.")
    opening = [HI, {"role": "user", "content": "there"}]
    fields = {
        "anthropic": {"system": [text("Be brief.")], "max_tokens": 99},
        "responses": {"instructions": "Be brief.", "max_output_tokens": 99},
        "chat": {"max_completion_tokens": 99},
    }[wire] | {"tools": [tool(wire)]}
    if wire == "chat":
        opening.insert(0, {"role": "system", "content": "Be brief."})
    history = sdk.continued(wire, sdk.continued(wire, opening, **fields), **fields)
    sdk.create(wire, [*history, {"role": "user", "content": "Hurry"}], **fields)

    assert [(r.turn, r.results, r.latest) for r in models.requests] == [
        (0, [], ""),
        (1, ["one", "two"], ""),
        (2, ["one", "two"], "Hurry"),
    ]
    assert {(r.wire, r.system, r.prompt, *r.tools, r.max_tokens) for r in models.requests} == {
        (wire, "Be brief.", "Hi\nthere", "read", 99)
    }


def tool_faults(wire):
    nested = CLOSED | {"properties": {"inner": SCHEMA}, "required": ["inner"]}
    return [
        (wire, "surprise", {"surprise": 1}),
        (wire, "must be unique", {"tools": [tool(wire), tool(wire)]}),
        (wire, "matches pattern", {"tools": [tool(wire, "read.file")]}),
        (wire, 'type: "object"', {"tools": [tool(wire, schema={"type": "string"})]}),
        (wire, "top level", {"tools": [tool(wire, schema=SCHEMA | {"anyOf": [SCHEMA]})]}),
        (wire, "additionalProperties", {"tools": [tool(wire, schema=nested, strict=True)]}),
        (wire, "'oneOf' is not", {"tools": [tool(wire, schema=holding({"oneOf": []}), strict=True)]}),
    ]


def openai_tool_faults(wire):
    return [
        (wire, "Missing 'path'", {"tools": [tool(wire, schema=CLOSED, strict=True)]}),
        (wire, "missing items", {"tools": [tool(wire, schema=holding({"type": "array"}))]}),
        (wire, "'type' key", {"tools": [tool(wire, schema=holding({}), strict=True)]}),
        (wire, "prompt_cache_key", {"prompt_cache_key": "k" * 65}),
    ]


def holding(schema):
    return CLOSED | {"properties": {"path": schema}, "required": ["path"]}


MANUAL = {"model": "claude-haiku-4-5", "thinking": {"type": "enabled", "budget_tokens": 1024}}
ANTHROPIC_FAULTS = [
    ("content.0.extra: Extra inputs", {"messages": [user(text("Hi", extra=1))]}),
    ("system: Input should be", {"system": None}),
    ("at least one message", {"messages": []}),
    ("top-level 'system'", {"messages": [{"role": "system", "content": "Be brief."}, HI]}),
    ("non-empty content", {"messages": [HI, assistant(), HI]}),
    ("must be non-empty", {"messages": [user(text(""))]}),
    ("must be non-empty", {"messages": [HI, assistant(USE), user(result(content=[text("")]))]}),
    ("non-whitespace", {"messages": [user(text(" \n"))]}),
    ("without `tool_result`", {"messages": [HI, assistant(USE), HI]}),
    ("without `tool_result`", {"messages": [HI, assistant(USE), user(text("First"), result())]}),
    ("unexpected `tool_use_id`", {"messages": [user(result())]}),
    ("single result", {"messages": [HI, assistant(USE), user(result(), result())]}),
    ("ids must be unique", {"messages": [HI, *[assistant(USE), user(result())] * 2]}),
    ("cannot be empty", {"messages": [HI, assistant(USE), user(result(content="", is_error=True))]}),
    ("input: Input should be an object", {"messages": [HI, assistant(USE | {"input": "{"}), user(result())]}),
    ("Found 5", {"messages": [user(*[text("Hi", **MARK)] * 5)]}),
    ("Found 5", {"messages": [user(*[text("Hi", **MARK)] * 4), HI], **MARK}),
    ("ttl='1h'", {"system": [text("Be brief.", **MARK)], **HOUR}),
    ("prefill", {"messages": [HI, assistant(text("Well"))]}),
    ("temperature: Extra inputs", {"model": "claude-haiku-4-5", "temperature": 1}),
    ("thinking.type.enabled", MANUAL | {"model": CLAUDE}),
    ("thinking.type.adaptive", MANUAL | {"thinking": {"type": "adaptive"}}),
    ("greater than", MANUAL | {"max_tokens": 1024}),
    ("forces tool use", MANUAL | {"tool_choice": {"type": "any"}}),
    ("not supported for this model", {"tools": [tool("anthropic")], "tool_choice": {"type": "any"}}),
    ("not found", {"model": "claude-opus-5", "tool_choice": {"type": "tool", "name": "read"}}),
]
RESPONSES_FAULTS = [
    (">= 16", {"max_output_tokens": 15}),
    ("'input'", {"input": []}),
    ("No tool output found", {"input": [HI, CALL]}),
    ("No tool call found", {"input": [HI, OUTPUT]}),
    ("'input[1].parsed_arguments'", {"input": [HI, CALL | {"parsed_arguments": None}, OUTPUT]}),
    ("'input[1].status'", {"input": [HI, CALL | {"status": None}, OUTPUT]}),
    ("'input[1].id'", {"input": [HI, CALL | {"id": "call_1"}, OUTPUT]}),
    ("Duplicate item", {"input": [HI, *[CALL | {"id": "fc_1"}, OUTPUT] * 2]}),
    ("'output_text'", {"input": [HI, assistant({"type": "input_text", "text": "Hello"})]}),
    ("'tools[0].name'", {"tools": [tool("chat")]}),
    ("Previous response", {"previous_response_id": "resp_1"}),
]
CHAT_FAULTS = [
    ("must be followed by tool messages", {"messages": [HI, CHAT_CALL]}),
    ("must be followed by tool messages", {"messages": [HI, CHAT_CALL, HI, CHAT_RESULT]}),
    ("must be a response", {"messages": [HI, CHAT_RESULT]}),
    ("got null", {"messages": [HI, {"role": "assistant", "content": None}, HI]}),
    ("empty array", {"messages": [HI, {"role": "assistant", "content": "Hello", "tool_calls": []}, HI]}),
    ("empty array", {"messages": [user()]}),
    ("empty array", {"tools": []}),
    ("content[0].extra", {"messages": [user(text("Hi", extra=1))]}),
    ("only allowed when 'stream'", {"stream_options": {"include_usage": True}}),
    ("only allowed when 'tools'", {"tool_choice": "auto"}),
    ("at the same time", {"max_tokens": 5, "max_completion_tokens": 5}),
]
FAULTS = [
    *(fault for wire in WIRES for fault in tool_faults(wire)),
    *openai_tool_faults("responses"),
    *openai_tool_faults("chat"),
    *(("anthropic", *fault) for fault in ANTHROPIC_FAULTS),
    *(("responses", *fault) for fault in RESPONSES_FAULTS),
    *(("chat", *fault) for fault in CHAT_FAULTS),
]


@pytest.mark.parametrize(("wire", "reason", "fields"), FAULTS)
def test_a_malformed_request_is_refused_before_the_script_sees_it(models, sdk, wire, reason, fields):
    with pytest.raises(STATUS_ERRORS) as caught:
        sdk.create(wire, **fields)
    error = caught.value.response.json()["error"]
    assert (caught.value.status_code, error["type"]) == (400, "invalid_request_error")
    assert reason in error["message"]
    assert (models.refused, models.requests) == ([error["message"]], [])


@pytest.mark.parametrize("wire", WIRES)
def test_a_strict_tool_with_a_strict_schema_is_accepted(models, sdk, wire):
    sdk.create(wire, tools=[tool(wire, schema=holding({"type": ["string", "null"]}), strict=True)])
    assert models.requests[0].tools == ["read"]


@pytest.mark.parametrize("wire", WIRES)
def test_a_wrong_key_is_a_401_and_is_not_recorded(models, connect, wire):
    with pytest.raises((anthropic.AuthenticationError, openai.AuthenticationError)):
        connect(api_key="wrong").create(wire)
    assert (models.refused, models.requests) == ([], [])


@pytest.mark.parametrize("wire", WIRES)
def test_a_lone_surrogate_is_not_valid_json(models, wire):
    status, message = post(models, PATHS[wire], body_for(wire, [{"role": "user", "content": "\udc80"}]))
    assert status == 400
    assert "surrogate" in message


def test_anthropic_requires_a_version_and_a_token_limit(models):
    path, unlimited = PATHS["anthropic"], {"model": CLAUDE, "messages": [HI]}
    assert post(models, path, unlimited, None) == (400, "anthropic-version: header is required")
    assert post(models, path, unlimited) == (400, "max_tokens: Field required")


def test_the_older_anthropic_version_refuses_sampling_for_newer_models(models):
    status, message = post(models, PATHS["anthropic"], body_for("anthropic", temperature=0))
    assert (status, message) == (400, "`temperature` is deprecated for this model.")


def test_an_unknown_path_is_a_404(models):
    assert post(models, "/v1/v1/messages", {}) == (404, "Invalid URL (POST /v1/v1/messages)")


@pytest.fixture
def thought(models, sdk):
    """An Anthropic conversation of three turns that think and call tools."""
    models.script = lambda request: WORK
    history = [HI]
    for _ in range(3):
        history = sdk.continued("anthropic", history)
    return history


@pytest.mark.parametrize("field", ["signature", "thinking"])
def test_an_altered_thinking_block_is_refused(sdk, thought, field):
    thought[-2]["content"][0][field] += "x"
    with pytest.raises(anthropic.BadRequestError, match="Invalid `signature`"):
        sdk.create("anthropic", thought)


def test_thinking_dropped_from_the_open_tool_turn_is_refused(sdk, thought):
    del thought[-2]["content"][0]
    with pytest.raises(anthropic.BadRequestError, match="Expected `thinking`"):
        sdk.create("anthropic", thought)


def test_thinking_is_bound_to_what_came_before_it(sdk, thought):
    with pytest.raises(anthropic.BadRequestError, match="different conversation"):
        sdk.create("anthropic", thought, tools=[tool("anthropic")])
    thought[2]["content"][0]["content"] = "[cleared]"
    with pytest.raises(anthropic.BadRequestError, match="different conversation"):
        sdk.create("anthropic", thought)
    assert sdk.create("anthropic", thought, model="claude-opus-4-8").content


def test_an_edited_history_is_accepted_without_its_thinking(sdk, thought):
    thought[2]["content"][0]["content"] = "[cleared]"
    for turn in thought[1::2]:
        del turn["content"][0]
    assert sdk.create("anthropic", thought).content


def test_thinking_may_be_removed_from_the_start_but_not_the_middle(sdk, thought):
    del thought[3]["content"][0]
    with pytest.raises(anthropic.BadRequestError, match="different conversation"):
        sdk.create("anthropic", thought)
    del thought[1]["content"][0]
    assert sdk.create("anthropic", thought).content


def test_moving_a_breakpoint_does_not_unbind_thinking(sdk, thought):
    assert sdk.create("anthropic", [user(text("Hi", **MARK)), *thought[1:]]).content


def test_a_conversation_can_be_resumed_against_another_stand_in(thought):
    with ModelStandIn() as other:
        clients = Clients(other)
        with clients.http:
            clients.create("anthropic", thought)
    assert other.requests[0].turn == 3


@pytest.fixture
def reasoned(models, sdk):
    """A Responses conversation: user, reasoning, call, output."""
    models.script = lambda request: Say(calls=[Call("read")], thinking="Hm.")
    return sdk.continued("responses")


def test_unstored_reasoning_needs_its_encrypted_content(sdk, reasoned):
    reasoned[1]["encrypted_content"] += "x"
    with pytest.raises(openai.BadRequestError, match="could not be verified"):
        sdk.create("responses", reasoned)
    del reasoned[1]["encrypted_content"]
    with pytest.raises(openai.NotFoundError, match="not persisted"):
        sdk.create("responses", reasoned)


def test_stored_reasoning_is_found_by_its_id(models, sdk):
    models.script = lambda request: WORK
    history = sdk.continued("responses", store=True)
    del history[1]["encrypted_content"]
    assert sdk.create("responses", history, store=True).status == "completed"


def test_a_call_needs_its_reasoning_only_while_it_keeps_its_id(sdk, reasoned):
    del reasoned[1]
    with pytest.raises(openai.BadRequestError, match="required 'reasoning' item"):
        sdk.create("responses", reasoned)
    del reasoned[1]["id"]
    assert sdk.create("responses", reasoned).status == "completed"


def test_reasoning_needs_an_item_after_it(sdk, reasoned):
    with pytest.raises(openai.BadRequestError, match="required following item"):
        sdk.create("responses", [*reasoned[:2], HI])


def cached(sdk, *content, **fields):
    usage = sdk.accumulate("anthropic", [user(*content)], **fields).usage
    return usage.cache_creation_input_tokens, usage.cache_read_input_tokens


def test_a_marked_prefix_is_written_once_and_then_read(models, sdk):
    written, read = cached(sdk, text(LONG, **MARK), text("One"))
    assert (written, read) == (pytest.approx(len(LONG) / 4, rel=0.02), 0)
    assert cached(sdk, text(LONG, **MARK), text("Two")) == (0, written)
    assert 0 < models.requests[1].usage.uncached < 20


def test_nothing_is_cached_without_a_breakpoint_or_under_the_minimum(sdk):
    for block in [text(LONG), text(LONG[:4000], **MARK)] * 2:
        assert cached(sdk, block) == (0, 0)


def test_entries_are_written_only_at_breakpoints(sdk):
    first = cached(sdk, text(LONG), text("One"), **MARK)
    assert cached(sdk, text(LONG), text("Two"), **MARK) == first


@pytest.mark.parametrize(("added", "hit"), [(19, True), (20, False)])
def test_a_breakpoint_looks_back_over_twenty_blocks(sdk, added, hit):
    written, _ = cached(sdk, text(LONG), **MARK)
    _, read = cached(sdk, text(LONG), *[text("More")] * added, **MARK)
    assert read == (written if hit else 0)


def test_a_change_loses_the_entries_that_come_after_it(sdk):
    fields = {"tools": [tool("anthropic", description=LONG, **MARK)], "system": [text(LONG, **MARK)], **MARK}
    everything, _ = cached(sdk, text("Hi"), **fields)
    reads = [
        cached(sdk, text("Hi"), **fields | change)[1]
        for change in (
            {"model": "claude-sonnet-5-5"},
            {"tools": [tool("anthropic", "other", description=LONG, **MARK)]},
            {"system": "Other"},
            {"tool_choice": {"type": "none"}},
        )
    ]
    assert 0 == reads[0] == reads[1] < reads[2] < reads[3] < everything


def test_writes_are_reported_by_lifetime(sdk):
    usage = sdk.create("anthropic", [user(text(LONG, **HOUR), text(LONG, **MARK))]).usage
    half = usage.cache_creation_input_tokens / 2
    assert list(usage.cache_creation.to_dict().values()) == [half, half]


@pytest.mark.parametrize("wire", WIRES)
def test_an_entry_is_usable_only_once_its_response_has_begun(models, sdk, wire):
    together = threading.Barrier(2, timeout=10)

    def ask(_=None):
        sdk.create(wire, [{"role": "user", "content": LONG}], **(MARK if wire == "anthropic" else {}))

    def script(request):
        together.wait()
        return Say("Done.")

    models.script = script
    with ThreadPoolExecutor() as pool:
        list(pool.map(ask, range(2)))
    models.script = lambda request: Say("Done.")
    ask()
    assert [request.usage.cache_read > 0 for request in models.requests] == [False, False, True]


@pytest.mark.parametrize("wire", ["responses", "chat"])
def test_openai_reports_a_long_repeated_prefix_as_cached(sdk, wire):
    def read(words):
        usage = sdk.create(wire, [{"role": "user", "content": words}]).usage
        return (usage.prompt_tokens_details if wire == "chat" else usage.input_tokens_details).cached_tokens

    prompts = [LONG[:4000], LONG[:4000], LONG + "One", LONG + "Two", "Other" + LONG]
    assert [read(words) for words in prompts] == [0, 0, 0, 1152, 0]


@pytest.mark.parametrize("wire", WIRES)
def test_the_sdks_retry_an_injected_error_at_once(models, connect, wire):
    answers = iter([Refuse(429), Refuse(529), Say("Done.")])
    models.script = lambda request: next(answers)
    connect(max_retries=2).create(wire)
    assert [request.usage is None for request in models.requests] == [True, True, False]
    assert models.refused == []


def test_an_injected_error_takes_each_providers_form(models, sdk):
    models.script = lambda request: Refuse(529, "Busy")
    with pytest.raises(anthropic.APIStatusError) as claude:
        sdk.create("anthropic")
    assert claude.value.body["error"] == {"type": "overloaded_error", "message": "Busy"}
    assert claude.value.response.headers["retry-after-ms"] == "1"
    models.script = lambda request: Refuse(429, "No credit", code="insufficient_quota")
    with pytest.raises(openai.RateLimitError) as gpt:
        sdk.create("responses")
    assert gpt.value.code == "insufficient_quota"


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize("ask", [Clients.events, Clients.create])
def test_a_cut_connection_is_a_connection_error(models, sdk, wire, ask):
    models.script = lambda request: Drop()
    with pytest.raises((anthropic.APIConnectionError, openai.APIConnectionError)):
        ask(sdk, wire)


def test_a_stream_that_ends_early_raises_nothing_and_has_no_ending(models, sdk):
    models.script = lambda request: Drop(cleanly=True)
    assert sdk.accumulate("anthropic").stop_reason is None
    assert sdk.events("responses")[-1].type == "response.output_text.delta"
    assert sdk.events("chat")[-1].choices[0].finish_reason is None


def test_an_error_in_the_stream_takes_each_providers_form(models, sdk):
    models.script = lambda request: Drop(error=True)
    with pytest.raises(anthropic.APIStatusError, match="overloaded_error") as caught:
        sdk.events("anthropic")
    assert caught.value.status_code == 200
    with pytest.raises(openai.APIError, match="server had an error"):
        sdk.events("chat")
    assert sdk.events("responses")[-1].type == "error"


def test_a_responses_stream_can_fail_in_two_more_ways(models, sdk):
    models.script = lambda request: Drop(error="failed")
    assert sdk.events("responses")[-1].response.error.code == "server_error"
    models.script = lambda request: Drop(error="nested")
    with pytest.raises(openai.APIError, match="server had an error"):
        sdk.events("responses")


@pytest.mark.parametrize(
    ("script", "failure"),
    [
        (lambda request: 1 / 0, ZeroDivisionError),
        (lambda request: None, TypeError),
        (lambda request: pytest.fail("unexpected"), pytest.fail.Exception),
    ],
)
def test_a_failing_script_fails_the_with_block(script, failure):
    with pytest.raises(failure), ModelStandIn(script) as models:
        post(models, PATHS["chat"], body_for("chat"))


def test_a_client_that_hangs_up_is_not_an_error(models, connect):
    models.script = lambda request: Say(LONG * 200, delay=0.1) if request.prompt == "Hi" else Say(delay=0.2)
    with pytest.raises(openai.APITimeoutError):
        connect(timeout=0.02).events("chat")
    connect().create("chat", [{"role": "user", "content": "Still there?"}])
    assert len(models.requests) == 2


def test_stopping_waits_for_neither_a_delay_nor_an_idle_connection():
    asked = threading.Event()

    def script(request):
        asked.set()
        return Say(delay=60)

    with ThreadPoolExecutor() as pool, ModelStandIn(script) as models:
        idle = socket.create_connection(("127.0.0.1", urlsplit(models.url).port), timeout=10)
        waiting = pool.submit(post, models, PATHS["chat"], body_for("chat"))
        assert asked.wait(10)
        began = time.monotonic()
    with idle:
        assert idle.recv(1) == b""
    assert isinstance(waiting.exception(), ConnectionError)
    assert time.monotonic() - began < 5


def test_importing_the_stand_in_loads_no_sdk_and_no_product_code(pytestconfig):
    code = "import sys, tests.standins.models; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath, text=True)
    assert not {"anthropic", "openai", "attractor"} & set(loaded.split())
