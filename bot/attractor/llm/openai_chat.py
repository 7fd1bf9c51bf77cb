"""Chat Completions, as OpenAI and the servers that imitate it speak it."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletionChunk

from attractor.llm.errors import BrokenStream
from attractor.llm.model import Request
from attractor.llm.openai_client import OpenAIClient, usage_of
from attractor.record.transcript import Reply, Stop, ToolCall, ToolResult
from attractor.record.usage import Usage

_STOPS: dict[str, Stop] = {"length": "length", "content_filter": "refusal"}


class OpenAIChat(OpenAIClient):
    async def reply(self, request: Request) -> Reply:
        pieces = _Pieces()
        async with self.warmup.turn(request) as cached, self.streaming(self._open(request)) as stream:
            cached()
            async for chunk in stream:
                pieces.add(chunk)
        return pieces.reply(turn=len(request.messages))

    async def _open(self, request: Request) -> openai.AsyncStream[ChatCompletionChunk]:
        # OpenAI's newer models refuse max_tokens, and many other servers know nothing else.
        official = (urlsplit(self.endpoint.base_url).hostname or "").endswith((".openai.com", ".azure.com"))
        tools: list[Any] = [
            {
                "type": "function",
                "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema},
            }
            for tool in request.tools
        ]
        effort: Any = request.effort or openai.omit
        return await self.sdk.chat.completions.create(
            model=self.endpoint.name,
            messages=_messages(request),
            tools=tools or openai.omit,
            max_completion_tokens=request.max_tokens if official else openai.omit,
            max_tokens=openai.omit if official else request.max_tokens,
            reasoning_effort=effort,
            stream=True,
            stream_options={"include_usage": True},
        )


def _messages(request: Request) -> list[Any]:
    sent: list[Any] = [{"role": "system", "content": request.system}]
    for message in request.messages:
        if isinstance(message, ToolResult):
            sent.append({"role": "tool", "tool_call_id": message.call_id, "content": message.text})
        elif isinstance(message, Reply):
            if message.text or message.calls:
                sent.append(_assistant(message))
        elif sent[-1]["role"] == "user":
            # Some servers' chat templates refuse two user messages in a row.
            sent[-1]["content"] += f"\n\n{message.text}"
        else:
            sent.append({"role": "user", "content": message.text})
    return sent


def _assistant(reply: Reply) -> dict[str, Any]:
    calls: list[dict[str, Any]] = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in reply.calls
    ]
    reasoning, *signatures = reply.native or ({},)
    for call, signature in zip(calls, signatures, strict=False):
        call.update(signature)
    message = {"role": "assistant", "content": reply.text or None, **reasoning}
    return message | ({"tool_calls": calls} if calls else {})


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    signature: dict[str, Any] = field(default_factory=dict)


@dataclass
class _Pieces:
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    calls: list[_Call] = field(default_factory=list)
    open_calls: dict[int | None, _Call] = field(default_factory=dict)
    refused: bool = False
    finish: str = ""
    usage: Usage = field(default_factory=Usage)

    def add(self, chunk: ChatCompletionChunk) -> None:
        if used := chunk.usage:
            self.usage = usage_of(used.prompt_tokens, used.prompt_tokens_details, used.completion_tokens)
        for choice in chunk.choices or ():
            self.finish = choice.finish_reason or self.finish
            if delta := choice.delta:
                self.text.append(delta.content or delta.refusal or "")
                self.reasoning.append(getattr(delta, "reasoning_content", None) or "")
                self.refused |= bool(delta.refusal)
                for piece in delta.tool_calls or ():
                    call = self.open_calls.get(piece.index)
                    # Some servers give every call the same index, or none.
                    if call is None or (piece.id and call.id and piece.id != call.id):
                        call = self.open_calls[piece.index] = _Call()
                        self.calls.append(call)
                    if extra := getattr(piece, "extra_content", None):
                        call.signature = {"extra_content": extra}
                    call.id = piece.id or call.id
                    if piece.function:
                        call.name = piece.function.name or call.name
                        call.arguments.append(piece.function.arguments or "")

    def reply(self, turn: int) -> Reply:
        if not self.finish:
            raise BrokenStream("the stream ended early")
        # Servers that send their reasoning, or a signature for it, refuse the next turn without it.
        reasoning: dict[str, Any] = (
            {"reasoning_content": "".join(self.reasoning)} if any(self.reasoning) else {}
        )
        native = (reasoning, *(call.signature for call in self.calls))
        return Reply(
            native=native if any(native) else (),
            text="".join(self.text),
            calls=tuple(
                ToolCall(
                    id=call.id or f"call_{turn}_{index}",
                    name=call.name,
                    arguments="".join(call.arguments) or "{}",
                )
                for index, call in enumerate(self.calls)
            ),
            stop="refusal" if self.refused else _STOPS.get(self.finish, "end"),
            usage=self.usage,
        )
