"""What Responses and Chat Completions share."""

import re

from . import errors
from .shapes import NUMBER, unchecked

NAME = re.compile("[a-zA-Z0-9_-]{1,64}")
EFFORT = ({"none", "minimal", "low", "medium", "high", "xhigh", "max"}, None)
TEXT = {"text!": str, "prompt_cache_breakpoint": dict}
FUNCTION = {"name!": NAME, "description": (str, None), "parameters": (dict, None), "strict": (bool, None)}
SETTINGS = {
    "model!": str,
    "stream": (bool, None),
    "store": (bool, None),
    "parallel_tool_calls": (bool, None),
    "temperature": (*NUMBER, None),
    "top_p": (*NUMBER, None),
    "tool_choice": ({"auto", "none", "required"}, dict),
    "prompt_cache_key": (re.compile("(?s).{0,64}"), None),
    **unchecked("metadata moderation prompt_cache_options prompt_cache_retention safety_identifier"),
    **unchecked("service_tier top_logprobs user"),
}
SPEAKERS = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
}
SERVER_ERROR = "The server had an error while processing your request."
REFUSAL = "I can't help with that."


class OpenAIWire:
    error = staticmethod(errors.openai_error)
    mismatch = staticmethod(errors.openai_mismatch)
    wrong_key = "Incorrect API key provided."

    def key(self, headers):
        scheme, _, key = headers.get("authorization", "").partition(" ")
        return key if scheme == "Bearer" else None


def text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or () if "text" in part)
