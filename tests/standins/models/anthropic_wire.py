"""Anthropic Messages: reading a request and writing its reply."""

import json

from . import anthropic_rules, caching, errors, tokens
from .anthropic_prompt import blocks_of, prefix_seals, sign
from .script import Request
from .seals import new_id


class AnthropicWire:
    error = staticmethod(errors.anthropic_error)
    mismatch = staticmethod(errors.anthropic_mismatch)
    wrong_key = "invalid x-api-key"

    def __init__(self):
        self._reasoned_calls = {}

    def key(self, headers):
        return headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")

    def read(self, body, headers, cache):
        anthropic_rules.check_shape(body, headers)
        blocks = blocks_of(body)
        anthropic_rules.check_meaning(body, blocks, self._reasoned_calls)
        tools = [tool["name"] for tool in body.get("tools", ())]
        request = Request.of("anthropic", body, tools, body["max_tokens"], list(_transcript(blocks)))
        return request, caching.quote_anthropic(body, blocks, cache)

    def reply(self, body, say, quote):
        content = [{"type": "text", "text": say.text}] if say.text else []
        calls = [_tool_use(call) for call in say.calls]
        if say.thinking is not None:
            content.insert(0, self._thinking(body, say, calls))
        usage = quote.usage(say)
        stop = {"length": "max_tokens", "refusal": "refusal", None: "tool_use" if calls else "end_turn"}
        refusal = {"type": "refusal", "category": None, "explanation": None}
        return {
            "id": new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content + calls,
            "stop_reason": stop[say.stop],
            "stop_sequence": None,
            "stop_details": refusal if say.stop == "refusal" else None,
            "usage": {
                "input_tokens": usage.uncached,
                "cache_creation_input_tokens": usage.cache_write,
                "cache_read_input_tokens": usage.cache_read,
                "cache_creation": {
                    "ephemeral_5m_input_tokens": quote.written - quote.written_for_an_hour,
                    "ephemeral_1h_input_tokens": quote.written_for_an_hour,
                },
                "output_tokens": usage.output,
                "service_tier": "standard",
            },
        }

    def events(self, body, say, reply):
        ending = {name: reply[name] for name in ("stop_reason", "stop_sequence", "stop_details")}
        opening = {"content": [], "usage": reply["usage"] | {"output_tokens": 1}, **dict.fromkeys(ending)}
        yield {"type": "message_start", "message": reply | opening}
        yield {"type": "ping"}
        calls = iter(say.calls)
        for index, block in enumerate(reply["content"]):
            blank, deltas = _deltas(block, calls)
            yield {"type": "content_block_start", "index": index, "content_block": block | blank}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        totals = {name: value for name, value in reply["usage"].items() if name.endswith("_tokens")}
        yield {"type": "message_delta", "delta": ending, "usage": totals}
        yield {"type": "message_stop"}

    def error_event(self, drop, sent):
        return self.error(529, "Overloaded")

    def _thinking(self, body, say, calls):
        blocks = blocks_of(body)
        prefix = prefix_seals(blocks)[-1]
        previous = next((b.content["signature"] for b in reversed(blocks) if b.kind == "thinking"), None)
        self._reasoned_calls.update({call["id"]: (body["model"], prefix) for call in calls})
        text = "" if body.get("thinking", {}).get("display") == "omitted" else say.thinking
        return {"type": "thinking", "thinking": text, "signature": sign(text, prefix, previous)}


def _transcript(blocks):
    for block in blocks:
        if block.kind == "tool_result":
            yield "tool", "\n".join(part["text"] for part in block.content["content"] if "text" in part)
        elif block.kind == "text" or block.role == "assistant":
            yield block.role, block.content.get("text", "")


def _tool_use(call):
    try:
        arguments = json.loads(call.raw)
    except ValueError:
        arguments = {}
    identity = {"type": "tool_use", "id": new_id("toolu_"), "name": call.name}
    return identity | {"input": arguments, "caller": {"type": "direct"}}


def _deltas(block, calls):
    """The fields that are blank when the block starts, and the deltas that fill them."""
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": piece} for piece in tokens.pieces(block["text"])]
    if block["type"] == "thinking":
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in tokens.pieces(block["thinking"])]
        signature = {"type": "signature_delta", "signature": block["signature"]}
        return {"thinking": "", "signature": ""}, [*deltas, signature]
    raw = next(calls).raw
    # The real stream opens with an empty delta, and sends no other for a call without arguments.
    pieces = ["", *tokens.pieces("" if raw == "{}" else raw)]
    return {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
