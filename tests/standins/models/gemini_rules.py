"""Which generateContent requests the Gemini API accepts."""

import re
from base64 import b64encode

from .errors import Invalid
from .seals import seal
from .shapes import NUMBER, at_least, check, unchecked

UNSIGNED = "skip_thought_signature_validator"
NAME = re.compile(r"[a-zA-Z_][\w.:-]{0,127}")
PART = {
    "text": str,
    "thought": bool,
    "thoughtSignature": str,
    "functionCall": {"name!": str, "args": dict, "id": str},
    "functionResponse": {"name!": str, "response!": dict, "id": str},
}
FUNCTION = {"name!": NAME, "description": str, "parametersJsonSchema": dict}
THINKING = {
    "includeThoughts": bool,
    "thinkingBudget": range(-1, 32_769),
    "thinkingLevel": {"MINIMAL", "LOW", "MEDIUM", "HIGH"},
}
BODY = {
    "model!": str,
    "stream": bool,
    "contents!": [{"role": {"user", "model"}, "parts!": [PART]}],
    "systemInstruction": {"role": str, "parts!": [{"text!": str}]},
    "tools": [{"functionDeclarations!": [FUNCTION]}],
    "generationConfig": {"maxOutputTokens": at_least(1), "thinkingConfig": THINKING, "temperature": NUMBER},
    **unchecked("cachedContent safetySettings toolConfig"),
}


def generation(model):
    match = re.search(r"gemini-(\d)(?:\.(\d))?", model)
    return (int(match[1]), int(match[2] or 0)) if match else (9, 9)


def signature(model):
    """Its base64 has the characters in which the two alphabets differ."""
    return b64encode(b"\xfb\xef\xff" + seal(model).encode()).decode()


def functions_of(body):
    return [function for tool in body.get("tools", ()) for function in tool["functionDeclarations"]]


def check_request(body):
    check(body, BODY)
    names = [function["name"] for function in functions_of(body)]
    if len(set(names)) < len(names):
        raise Invalid("Duplicate function declaration found.")
    if any(f.get("parametersJsonSchema", {}).get("type", "object") != "object" for f in functions_of(body)):
        raise Invalid("function_declarations.parameters_json_schema: must be of type object.")
    _check_thinking(body["model"], body.get("generationConfig", {}).get("thinkingConfig", {}))
    contents = body["contents"]
    if not contents or contents[-1].get("role") == "model":
        raise Invalid("Please ensure that single turn requests end with a user role.")
    for index, content in enumerate(contents):
        if not content["parts"]:
            raise Invalid(
                f"GenerateContentRequest.contents[{index}].parts: contents.parts must not be empty."
            )
        if not all(any(part.values()) for part in content["parts"]):
            raise Invalid("Unable to submit request because it must have a text parameter.")
    _check_calls(contents)
    _check_signatures(body["model"], contents)


def _check_thinking(model, thinking):
    if thinking and generation(model) < (2, 5):
        raise Invalid("Unable to submit request because thinking is not supported by this model.")
    if "thinkingLevel" in thinking and "thinkingBudget" in thinking:
        raise Invalid("You can only set only one of thinking budget and thinking level.")
    if "thinkingLevel" in thinking and generation(model) < (3, 0):
        raise Invalid("Thinking level is not supported for this model.")
    if "gemini-3-pro" in model and thinking.get("thinkingLevel") in ("MINIMAL", "MEDIUM"):
        raise Invalid(f"Thinking level {thinking['thinkingLevel']} is not supported for this model.")


def _named(content, kind):
    return [(part[kind]["name"], part[kind].get("id")) for part in content["parts"] if kind in part]


def _check_calls(contents):
    nothing = {"role": "model", "parts": []}
    for before, content in zip([nothing, *contents], contents, strict=False):
        if _named(content, "functionCall") and before.get("role") == "model":
            raise Invalid(
                "Please ensure that function call turn comes immediately after a user turn "
                "or after a function response turn."
            )
        if _named(before, "functionCall") != _named(content, "functionResponse"):
            raise Invalid(
                "Please ensure that the number of function response parts is equal to the number of "
                "function call parts of the function call turn."
            )


def _check_signatures(model, contents):
    """Gemini 3 wants a signature on each step's first call, since the user last spoke."""
    for part in (part for content in contents for part in content["parts"]):
        if part.get("thoughtSignature", UNSIGNED) not in (UNSIGNED, signature(model)):
            raise Invalid("Corrupted thought signature.")
    for index, content in reversed(list(enumerate(contents))):
        if content.get("role") != "model" and any("text" in part for part in content["parts"]):
            return
        call = next((part for part in content["parts"] if "functionCall" in part), None)
        if call and "thoughtSignature" not in call and generation(model) >= (3, 0):
            raise Invalid(f"Function call in the `{index}.` content block is missing a `thought_signature`.")
