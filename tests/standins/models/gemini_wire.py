"""Gemini's generateContent: reading a request and writing its reply."""

import json

from . import caching, errors, tokens
from .gemini_rules import check_request, functions_of, generation, signature
from .script import Request
from .seals import new_id


class GeminiWire:
    error = staticmethod(errors.google_error)
    mismatch = staticmethod(errors.google_mismatch)
    wrong_key = "API key not valid. Please pass a valid API key."
    wrong_key_status = 400

    def key(self, headers):
        return headers.get("x-goog-api-key")

    def read(self, body, headers, cache):
        check_request(body)
        system = "\n".join(part["text"] for part in body.get("systemInstruction", {}).get("parts", ()))
        transcript = [("system", system)] if system else []
        transcript += (_entry(content, part) for content in body["contents"] for part in content["parts"])
        tools = [function["name"] for function in functions_of(body)]
        limit = body.get("generationConfig", {}).get("maxOutputTokens")
        # Implicit caching goes by prefix, as OpenAI's does.
        parts = [part for content in body["contents"] for part in content["parts"]]
        quote = caching.quote_openai(body | {"instructions": system}, parts, cache)
        return Request.of("gemini", body, tools, limit, transcript), quote

    def reply(self, body, say, quote):
        modern = generation(body["model"]) >= (3, 0)
        shown = body.get("generationConfig", {}).get("thinkingConfig", {}).get("includeThoughts")
        parts = [{"text": say.thinking, "thought": True}] if say.thinking and shown else []
        parts += ({"text": piece} for piece in tokens.pieces(say.text))
        calls = [
            {
                "functionCall": {"name": call.name, "args": _arguments(call)}
                | ({"id": new_id("")} if modern else {})
            }
            for call in say.calls
            if _arguments(call) is not None
        ]
        # Without a call to carry it, the signature comes last, on an empty part.
        parts += (closing := calls or [{"text": ""}])
        if modern or say.thinking is not None:
            closing[0]["thoughtSignature"] = signature(body["model"])
        ending = {"finishReason": {"length": "MAX_TOKENS", "refusal": "SAFETY", None: "STOP"}[say.stop]}
        broken = next((call for call in say.calls if _arguments(call) is None), None)
        if broken and not say.stop:
            message = f"Malformed function call: default_api.{broken.name}({broken.raw})"
            ending = {"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": message}
        usage, thoughts = quote.usage(say), tokens.thinking_tokens(say)
        counts = {
            "promptTokenCount": usage.input,
            "cachedContentTokenCount": usage.cache_read,
            "candidatesTokenCount": usage.output - thoughts,
            "thoughtsTokenCount": thoughts,
            "totalTokenCount": usage.input + usage.output,
        }
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "index": 0, **ending}],
            "usageMetadata": {name: count for name, count in counts.items() if count},
            "modelVersion": body["model"],
            "responseId": new_id(""),
        }

    def events(self, body, say, reply):
        (candidate,) = reply["candidates"]
        *earlier, last = candidate["content"]["parts"]
        so_far = {"promptTokenCount": reply["usageMetadata"]["promptTokenCount"]}
        for part in earlier:
            piece = {"content": {"role": "model", "parts": [part]}, "index": 0}
            yield reply | {"candidates": [piece], "usageMetadata": so_far}
        yield reply | {"candidates": [candidate | {"content": {"role": "model", "parts": [last]}}]}

    def error_event(self, drop, sent):
        return self.error(503, "The model is overloaded. Please try again later.")


def _entry(content, part):
    if response := part.get("functionResponse"):
        return "tool", "\n".join(map(str, response["response"].values()))
    return "assistant" if content.get("role") == "model" else "user", part.get("text", "")


def _arguments(call):
    """The API parses a call itself, so it never passes on one that is not an object."""
    try:
        arguments = json.loads(call.raw)
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None
