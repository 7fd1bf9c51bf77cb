"""Conversations in the form that chat templates and fine-tuning services read."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from attractor.evaluation.tools import built_in
from attractor.record.secrets import Secrets
from attractor.record.transcript import Conversation, Message, Opening, Prompt, Reply, ToolCall

Json = dict[str, Any]


class Unfit(Exception):
    """Its message says why a conversation is left out, and is the same for all of its kind."""


def stretches(messages: Sequence[Message]) -> Iterator[list[Message]]:
    """As the model saw it: each compaction ends one stretch, and begins the next."""
    seen = Conversation(None, Secrets(), [])
    for message in messages:
        if isinstance(message, Prompt) and message.dropped:
            yield list(seen.messages)
        seen.recall([message])
    yield seen.messages


def chat(opening: Opening, messages: Sequence[Message]) -> list[Json]:
    """Prompts in a row become one, since many templates want the speakers to take turns."""
    said: list[Json] = [{"role": "system", "content": opening.system}]
    for message in messages:
        if isinstance(message, Reply):
            said.append(assistant(message.text, message.calls))
        elif not isinstance(message, Prompt):
            said.append({"role": "tool", "tool_call_id": message.call_id, "content": message.text})
        elif said[-1]["role"] == "user":
            said[-1]["content"] += f"\n\n{message.text}"
        else:
            said.append({"role": "user", "content": message.text})
    return said


def assistant(text: str, calls: Sequence[ToolCall]) -> Json:
    made = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": _arguments(call)}}
        for call in calls
    ]
    return {"role": "assistant", "content": text} | ({"tool_calls": made} if made else {})


def tools(opening: Opening) -> list[Json]:
    specs = [spec for name in opening.tools if (spec := built_in(name))]
    if len(specs) < len(opening.tools):
        raise Unfit("it had a tool whose schema is not known here")
    return [
        {
            "type": "function",
            "function": {"name": spec.name, "description": spec.description, "parameters": spec.schema},
        }
        for spec in specs
    ]


def with_arguments_as_text(messages: list[Json]) -> None:
    for message in messages:
        for call in message.get("tool_calls", ()):
            call["function"]["arguments"] = json.dumps(call["function"]["arguments"], ensure_ascii=False)


def _arguments(call: ToolCall) -> Json:
    try:
        parsed = json.loads(call.arguments.strip() or "{}", parse_constant=str)
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise Unfit("the arguments of one of its calls are no JSON object")
    return parsed
