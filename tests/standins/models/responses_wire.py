"""OpenAI Responses: reading a request and writing its reply."""

import time

from . import caching, tokens
from .openai_wire import REFUSAL, SERVER_ERROR, SPEAKERS, OpenAIWire, text_of
from .responses_rules import check_request, encrypted, from_assistant, items_of
from .script import Request
from .seals import new_id


class ResponsesWire(OpenAIWire):
    def __init__(self):
        self._reasoning_of = {}
        self._stored = set()

    def read(self, body, headers, cache):
        check_request(body, self._reasoning_of, self._stored)
        items = items_of(body)
        transcript = [("system", body["instructions"])] if body.get("instructions") else []
        transcript += map(_entry, items)
        tools = [tool["name"] for tool in body.get("tools", ())]
        request = Request.of("responses", body, tools, body.get("max_output_tokens"), transcript)
        return request, caching.quote_openai(body, items, cache)

    def reply(self, body, say, quote):
        output = [_message(say)] if say.text or say.stop == "refusal" else []
        output += map(_function_call, say.calls)
        cut = say.stop == "length"
        if cut and output:
            output[-1]["status"] = "incomplete"
        if say.thinking is not None:
            output.insert(0, self._reasoning(body, say, output))
        usage = quote.usage(say)
        return {
            "id": new_id("resp_"),
            "object": "response",
            "created_at": int(time.time()),
            "model": body["model"],
            "status": "incomplete" if cut else "completed",
            "error": None,
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "output": output,
            "parallel_tool_calls": body.get("parallel_tool_calls") is not False,
            "tool_choice": body.get("tool_choice", "auto"),
            "tools": body.get("tools", []),
            "usage": {
                "input_tokens": usage.input,
                "input_tokens_details": {"cached_tokens": usage.cache_read, "cache_write_tokens": 0},
                "output_tokens": usage.output,
                "output_tokens_details": {"reasoning_tokens": tokens.thinking_tokens(say)},
                "total_tokens": usage.input + usage.output,
            },
        }

    def events(self, body, say, reply):
        for number, (name, fields) in enumerate(_events(reply)):
            yield {"type": f"response.{name}", "sequence_number": number, **fields}

    def error_event(self, drop, sent):
        event = {"type": "error", "sequence_number": len(sent)}
        error = {"code": "server_error", "message": SERVER_ERROR}
        if drop.error == "failed":
            response = sent[0]["response"] | {"status": "failed", "error": error}
            return event | {"type": "response.failed", "response": response}
        if drop.error == "nested":
            return event | self.error(500, SERVER_ERROR, "server_error")
        return event | error | {"param": None}

    def _reasoning(self, body, say, following):
        item_id = new_id("rs_")
        self._reasoning_of.update({item["id"]: item_id for item in following})
        if body.get("store") is not False:
            self._stored.add(item_id)
        shown = say.thinking and (body.get("reasoning") or {}).get("summary")
        summary = [{"type": "summary_text", "text": say.thinking}] if shown else []
        return {
            "type": "reasoning",
            "id": item_id,
            "summary": summary,
            "encrypted_content": encrypted(item_id),
        }


def _entry(item):
    if from_assistant(item):
        return "assistant", ""
    if item["type"] == "function_call_output":
        return "tool", text_of(item["output"])
    return SPEAKERS[item["role"]], text_of(item["content"])


def _message(say):
    part = {"type": "output_text", "text": say.text, "annotations": [], "logprobs": []}
    if say.stop == "refusal":
        part = {"type": "refusal", "refusal": say.text or REFUSAL}
    return {
        "type": "message",
        "id": new_id("msg_"),
        "role": "assistant",
        "status": "completed",
        "phase": "commentary" if say.calls else "final_answer",
        "content": [part],
    }


def _function_call(call):
    return {
        "type": "function_call",
        "id": new_id("fc_"),
        "call_id": new_id("call_"),
        "name": call.name,
        "arguments": call.raw,
        "status": "completed",
    }


def _events(reply):
    opening = reply | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield "created", {"response": opening}
    yield "in_progress", {"response": opening}
    streams = {"message": _message_events, "function_call": _call_events, "reasoning": _reasoning_events}
    for index, item in enumerate(reply["output"]):
        yield "output_item.added", {"output_index": index, "item": _unfinished(item)}
        for name, fields in streams[item["type"]](item):
            yield name, {"output_index": index, "item_id": item["id"], **fields}
        yield "output_item.done", {"output_index": index, "item": item}
    yield reply["status"], {"response": reply}


def _unfinished(item):
    if item["type"] == "reasoning":
        # Only the finished item's encrypted content is documented to be whole.
        return item | {"summary": [], "encrypted_content": item["encrypted_content"][:12]}
    blank = {"content": []} if item["type"] == "message" else {"arguments": ""}
    return item | blank | {"status": "in_progress"}


def _message_events(item):
    (part,) = item["content"]
    place = {"content_index": 0}
    field, extra = ("refusal", {}) if part["type"] == "refusal" else ("text", {"logprobs": []})
    yield "content_part.added", place | {"part": part | {field: ""}}
    for piece in tokens.pieces(part[field]):
        yield f"{part['type']}.delta", place | extra | {"delta": piece}
    yield f"{part['type']}.done", place | extra | {field: part[field]}
    yield "content_part.done", place | {"part": part}


def _call_events(item):
    for piece in tokens.pieces(item["arguments"]):
        yield "function_call_arguments.delta", {"delta": piece}
    yield "function_call_arguments.done", {"arguments": item["arguments"]}


def _reasoning_events(item):
    for index, part in enumerate(item["summary"]):
        place = {"summary_index": index}
        yield "reasoning_summary_part.added", place | {"part": part | {"text": ""}}
        for piece in tokens.pieces(part["text"]):
            yield "reasoning_summary_text.delta", place | {"delta": piece}
        yield "reasoning_summary_text.done", place | {"text": part["text"]}
        yield "reasoning_summary_part.done", place | {"part": part}
