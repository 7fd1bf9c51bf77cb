"""Chat Completions: reading a request and writing its reply. Thinking is billed but never shown."""

import time

from . import caching, tokens
from .chat_rules import check_request
from .openai_wire import REFUSAL, SERVER_ERROR, SPEAKERS, OpenAIWire, text_of
from .script import Request
from .seals import new_id


class ChatWire(OpenAIWire):
    def read(self, body, headers, cache):
        check_request(body)
        messages = body["messages"]
        transcript = [(SPEAKERS[message["role"]], text_of(message.get("content"))) for message in messages]
        tools = [tool["function"]["name"] for tool in body.get("tools") or ()]
        limit = body.get("max_completion_tokens") or body.get("max_tokens")
        return Request.of("chat", body, tools, limit, transcript), caching.quote_openai(body, messages, cache)

    def reply(self, body, say, quote):
        message = {"role": "assistant", "content": say.text or (None if say.calls else ""), "refusal": None}
        if say.stop == "refusal":
            message |= {"content": None, "refusal": say.text or REFUSAL}
        if say.calls:
            message["tool_calls"] = [
                {"id": new_id("call_"), "type": "function", "function": {"name": c.name, "arguments": c.raw}}
                for c in say.calls
            ]
        finish = {"length": "length", "refusal": "stop", None: "tool_calls" if say.calls else "stop"}
        usage = quote.usage(say)
        return {
            "id": new_id("chatcmpl-"),
            "object": "chat.completion",
            "created": int(time.time()),
            "model": body["model"],
            "choices": [
                {"index": 0, "message": message, "logprobs": None, "finish_reason": finish[say.stop]}
            ],
            "usage": {
                "prompt_tokens": usage.input,
                "prompt_tokens_details": {"cached_tokens": usage.cache_read},
                "completion_tokens": usage.output,
                "completion_tokens_details": {"reasoning_tokens": tokens.thinking_tokens(say)},
                "total_tokens": usage.input + usage.output,
            },
        }

    def events(self, body, say, reply):
        (choice,) = reply["choices"]
        metered = (body.get("stream_options") or {}).get("include_usage")
        chunk = {name: reply[name] for name in ("id", "created", "model")}
        chunk |= {"object": "chat.completion.chunk"} | ({"usage": None} if metered else {})
        for delta in _deltas(choice["message"]):
            yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
        if metered:
            yield chunk | {"choices": [], "usage": reply["usage"]}
        yield "[DONE]"

    def error_event(self, drop, sent):
        return self.error(500, SERVER_ERROR)


def _deltas(message):
    fields = ("content", "refusal")
    yield {"role": "assistant"} | {name: None if message[name] is None else "" for name in fields}
    for name in fields:
        for piece in tokens.pieces(message[name] or ""):
            yield {name: piece}
    for index, call in enumerate(message.get("tool_calls", ())):
        yield {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
        for piece in tokens.pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
