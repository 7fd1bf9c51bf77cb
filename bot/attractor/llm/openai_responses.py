"""OpenAI's Responses API, used without server-side storage."""

import re
from typing import Any

import openai
from openai.types.responses import Response, ResponseStreamEvent

from attractor.llm.errors import BrokenStream, refused
from attractor.llm.model import Endpoint, Request
from attractor.llm.openai_client import OpenAIClient, usage_of
from attractor.record.transcript import Message, Prompt, Reply, Stop, ToolCall
from attractor.record.usage import Usage

_SENT_BACK = {
    "reasoning": {"type", "id", "summary", "encrypted_content"},
    "message": {"type", "id", "role", "status", "content", "phase"},
    "function_call": {"type", "id", "call_id", "name", "arguments"},
}


class OpenAIResponses(OpenAIClient):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        version = re.match(r"gpt-(\d+)(?:\.(\d+))?", endpoint.name)
        generation = (int(version[1]), int(version[2] or 0)) if version else None
        # From gpt-5.6 on, a prefix is cached only up to a breakpoint. Earlier models refuse breakpoints.
        self._takes_breakpoints = generation is not None and generation >= (5, 6)
        self._reasons = generation is None or generation >= (5, 0)

    async def reply(self, request: Request) -> Reply:
        async with self.warmup.turn(request) as cached, self.streaming(self._open(request)) as stream:
            async for event in stream:
                if event.type == "response.completed" or event.type == "response.incomplete":
                    return _reply(event.response)
                if event.type == "response.failed":
                    raise refused(self.endpoint, 200, event.response.error and event.response.error.to_dict())
                if event.type == "error":
                    raise refused(self.endpoint, 200, event.to_dict())
                if event.type == "response.output_item.added":
                    cached()
        raise BrokenStream("the stream ended early")

    async def _open(self, request: Request) -> openai.AsyncStream[ResponseStreamEvent]:
        reasoning: Any = {"effort": request.effort} if request.effort and self._reasons else openai.omit
        return await self.sdk.responses.create(
            model=self.endpoint.name,
            instructions=request.system,
            input=[item for message in request.messages for item in self._items(message)],
            tools=[
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.schema,
                    "strict": False,
                }
                for tool in request.tools
            ],
            max_output_tokens=request.max_tokens,
            reasoning=reasoning,
            include=["reasoning.encrypted_content"] if self._reasons else openai.omit,
            prompt_cache_key=request.prefix,
            store=False,
            stream=True,
        )

    def _items(self, message: Message) -> list[Any]:
        if isinstance(message, Prompt):
            part: dict[str, object] = {"type": "input_text", "text": message.text}
            if message.shared and self._takes_breakpoints:
                part["prompt_cache_breakpoint"] = {"mode": "explicit"}
            return [{"role": "user", "content": [part]}]
        if isinstance(message, Reply):
            return list(message.native) or _rebuilt(message)
        return [{"type": "function_call_output", "call_id": message.call_id, "output": message.text}]


def _rebuilt(reply: Reply) -> list[Any]:
    """For a reply that another model gave."""
    said = [{"role": "assistant", "content": reply.text}] if reply.text else []
    return said + [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in reply.calls
    ]


def _reply(response: Response) -> Reply:
    items: list[Any] = [
        item.model_dump(include=_SENT_BACK[item.type], exclude_none=True, exclude_unset=True, warnings=False)
        for item in response.output
        if item.type in _SENT_BACK
    ]
    while items and items[-1]["type"] == "reasoning":
        items.pop()  # the API refuses reasoning that leads to nothing
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    reason = response.incomplete_details and response.incomplete_details.reason
    stop: Stop = "length" if response.status == "incomplete" else "end"
    if reason == "content_filter" or any(part["type"] == "refusal" for part in parts):
        stop = "refusal"
    used = response.usage
    return Reply(
        text="".join(part.get("text") or part.get("refusal") or "" for part in parts),
        calls=tuple(
            ToolCall(id=item["call_id"], name=item["name"], arguments=item["arguments"])
            for item in items
            if item["type"] == "function_call"
        ),
        stop=stop,
        usage=usage_of(used.input_tokens, used.input_tokens_details, used.output_tokens) if used else Usage(),
        native=tuple(items),
    )
