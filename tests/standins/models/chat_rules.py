"""Which Chat Completions requests OpenAI accepts."""

import re

from .errors import Invalid
from .openai_wire import EFFORT, FUNCTION, NAME, SETTINGS, TEXT
from .shapes import Tagged, at_least, check, unchecked
from .tool_schemas import check_openai_functions

# OpenAI ignores unknown keys on a message or a call, and clients that replay a reply rely on it.
OPEN = {...: object}
TEXTS = (str, [Tagged("type", {"text": TEXT})])
CALL = {
    "id!": re.compile(".{1,40}"),
    "type!": {"function"},
    "function!": {"name!": NAME, "arguments!": str, **OPEN},
    **OPEN,
}
MESSAGES = {
    "system": {"content!": TEXTS},
    "developer": {"content!": TEXTS},
    "user": {"content!": (str, [Tagged("type", {"text": TEXT, "image_url": dict, "file": dict})])},
    "assistant": {
        "content": (str, [Tagged("type", {"text": TEXT, "refusal": {"refusal!": str}})], None),
        "tool_calls": ([CALL], None),
    },
    "tool": {"content!": TEXTS, "tool_call_id!": str},
}
BODY = {
    **SETTINGS,
    "messages!": [Tagged("role", {role: fields | OPEN for role, fields in MESSAGES.items()})],
    "tools": ([{"type!": {"function"}, "function!": FUNCTION}], None),
    "max_tokens": (at_least(1), None),
    "max_completion_tokens": (at_least(1), None),
    "reasoning_effort": EFFORT,
    "stream_options": ({"include_usage": bool, "include_obfuscation": bool}, None),
    **unchecked("audio frequency_penalty function_call functions logit_bias logprobs modalities n"),
    **unchecked("prediction presence_penalty response_format seed stop verbosity web_search_options"),
}


def check_request(body):
    check(body, BODY)
    _check_not_empty(body, "messages")
    _check_not_empty(body, "tools")
    check_openai_functions([tool["function"] for tool in body.get("tools") or ()])
    for name, needed in (
        ("stream_options", "stream"),
        ("tool_choice", "tools"),
        ("parallel_tool_calls", "tools"),
    ):
        if body.get(name) is not None and not body.get(needed):
            raise Invalid(f"'{name}' is only allowed when '{needed}' is specified.", param=name)
    if body.get("max_tokens") and body.get("max_completion_tokens"):
        raise Invalid(
            "Setting 'max_tokens' and 'max_completion_tokens' at the same time is not supported.",
            param="max_tokens",
        )
    for index, message in enumerate(body["messages"]):
        _check_content(message, f"messages[{index}].")
    _check_calls(body["messages"])


def _check_not_empty(holder, name, place=""):
    if holder.get(name) == []:
        raise Invalid(f"Invalid '{place}{name}': empty array.", param=place + name, code="empty_array")


def _check_content(message, place):
    _check_not_empty(message, "content", place)
    _check_not_empty(message, "tool_calls", place)
    if message.get("content") is None and not message.get("tool_calls") and not message.get("refusal"):
        raise Invalid("Invalid value for 'content': expected a string, got null.", param=place + "content")


def _check_calls(messages):
    open_calls = []
    for index, message in enumerate([*messages, {"role": None}]):
        if message["role"] == "tool":
            if message["tool_call_id"] not in open_calls:
                raise Invalid(
                    "Invalid parameter: messages with role 'tool' must be a response to a preceding "
                    "message with 'tool_calls'.",
                    param=f"messages[{index}].role",
                )
            open_calls.remove(message["tool_call_id"])
        elif open_calls:
            raise Invalid(
                "An assistant message with 'tool_calls' must be followed by tool messages responding to "
                f"each 'tool_call_id'. These did not have response messages: {', '.join(open_calls)}",
                param="messages",
            )
        elif message["role"] == "assistant":
            open_calls = [call["id"] for call in message.get("tool_calls") or ()]
