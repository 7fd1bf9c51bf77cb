"""Anthropic's Messages API."""

import json
import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import anthropic
from anthropic.types import Message as Answer

from attractor.llm.errors import SDK_RETRIES, BrokenStream, ContextFull, refused, unreachable
from attractor.llm.model import Endpoint, Request
from attractor.llm.warmup import Warmup
from attractor.record.transcript import Message, Prompt, Reply, Stop, ToolCall
from attractor.record.usage import Usage

_CACHE = {"type": "ephemeral"}
_STOPS: dict[str, Stop] = {"max_tokens": "length", "refusal": "refusal"}
_SENT_BACK = {
    "text": {"type", "text"},
    "thinking": {"type", "thinking", "signature"},
    "redacted_thinking": {"type", "data"},
    "tool_use": {"type", "id", "name", "input"},
}


class AnthropicMessages:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._warmup = Warmup()
        self._client = anthropic.AsyncAnthropic(
            api_key=endpoint.key, base_url=endpoint.base_url, max_retries=SDK_RETRIES
        )

    async def close(self) -> None:
        await self._client.close()

    async def reply(self, request: Request) -> Reply:
        begun = False
        try:
            async with (
                self._warmup.turn(request) as cached,
                self._client.messages.stream(**self._body(request)) as stream,
            ):
                begun = True
                async for event in stream:
                    cached()
                    if event.type == "message_stop":
                        return _reply(await stream.get_final_message())
        except anthropic.APIStatusError as error:
            raise refused(self._endpoint, error.status_code, error.body) from None
        except anthropic.APIConnectionError as error:
            raise BrokenStream(str(error)) if begun else unreachable(self._endpoint) from None
        except ValueError as error:
            if not begun:
                raise
            raise BrokenStream("a tool call's arguments were not JSON") from error
        raise BrokenStream("the stream ended early")

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._endpoint.name,
            "max_tokens": request.max_tokens,
            "system": request.system,
            "messages": _turns(request.messages),
        }
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
                for tool in request.tools
            ]
        if request.effort:
            body["output_config"] = {"effort": request.effort}
        return body


def _turns(messages: Sequence[Message]) -> list[dict[str, Any]]:
    spoken = [(isinstance(message, Reply), block) for message in messages for block in _blocks(message)]
    for _, block in spoken[1:]:
        block.pop("cache_control", None)  # a thread may hold many briefs, and a request only four breakpoints
    turns: list[dict[str, Any]] = [
        {"role": "assistant" if by_model else "user", "content": [block for _, block in blocks]}
        for by_model, blocks in groupby(spoken, key=lambda pair: pair[0])
    ]
    # The last breakpoint writes the cache. The one before reads it, however many blocks a turn added.
    for turn in turns[-1:-4:-2]:
        turn["content"][-1]["cache_control"] = _CACHE
    return turns


def _blocks(message: Message) -> list[dict[str, Any]]:
    if isinstance(message, Prompt):
        return [
            {"type": "text", "text": message.text} | ({"cache_control": _CACHE} if message.shared else {})
        ]
    if isinstance(message, Reply):
        return list(message.native) or _rebuilt(message)
    return [
        {
            "type": "tool_result",
            "tool_use_id": _tool_id(message.call_id),
            "content": message.text,
            "is_error": message.error,
        }
    ]


def _rebuilt(reply: Reply) -> list[dict[str, Any]]:
    """For a reply that another model gave."""
    blocks: list[dict[str, Any]] = [{"type": "text", "text": reply.text}] if reply.text.strip() else []
    for call in reply.calls:
        try:
            arguments = dict(json.loads(call.arguments))
        except (ValueError, TypeError):
            arguments = {}
        blocks.append({"type": "tool_use", "id": _tool_id(call.id), "name": call.name, "input": arguments})
    return blocks


def _tool_id(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _reply(answer: Answer) -> Reply:
    if answer.stop_reason == "model_context_window_exceeded":
        raise ContextFull("the reply ran into the end of the context window")
    blocks = [
        {name: getattr(block, name) for name in sorted(_SENT_BACK[block.type])}
        for block in answer.content
        # The API refuses to be sent a blank text block, or thinking that was cut off before its signature.
        if block.type in _SENT_BACK
        and not (block.type == "text" and not block.text.strip())
        and not (block.type == "thinking" and not block.signature)
    ]
    return Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        calls=tuple(
            ToolCall(id=block["id"], name=block["name"], arguments=json.dumps(block["input"]))
            for block in blocks
            if block["type"] == "tool_use"
        ),
        stop=_STOPS.get(answer.stop_reason or "", "end"),
        usage=Usage(
            input=answer.usage.input_tokens,
            cache_read=answer.usage.cache_read_input_tokens or 0,
            cache_write=answer.usage.cache_creation_input_tokens or 0,
            output=answer.usage.output_tokens,
        ),
        native=tuple(blocks),
    )
