"""Which Responses requests OpenAI accepts."""

import re

from .errors import Invalid
from .openai_wire import EFFORT, FUNCTION, NAME, SETTINGS, TEXT
from .seals import seal
from .shapes import Tagged, at_least, check, unchecked
from .tool_schemas import check_openai_functions

STATUS = {"in_progress", "completed", "incomplete"}
CALL_ID = re.compile(".{1,64}")
INPUT = (str, [Tagged("type", {"input_text": TEXT, "input_image": dict, "input_file": dict})])
OUTPUT_TEXT = {"text!": str, "annotations": list, "logprobs": (list, None)}
INPUT_MESSAGE = {"content!": INPUT, "id": str, "status": STATUS}
OUTPUT_MESSAGE = {
    "content!": (str, [Tagged("type", {"output_text": OUTPUT_TEXT, "refusal": {"refusal!": str}})]),
    "id": re.compile("msg.*"),
    "status": STATUS,
    "phase": ({"commentary", "final_answer"}, None),
}
ITEMS = {
    "message": Tagged(
        "role", {"assistant": OUTPUT_MESSAGE} | dict.fromkeys(("user", "system", "developer"), INPUT_MESSAGE)
    ),
    "reasoning": {
        "id!": re.compile("rs.*"),
        "summary!": [{"type!": {"summary_text"}, "text!": str}],
        "content": (list, None),
        "encrypted_content": (str, None),
        "status": STATUS,
    },
    "function_call": {
        "call_id!": CALL_ID,
        "name!": NAME,
        "arguments!": str,
        "id": re.compile("fc.*"),
        "status": STATUS,
        **unchecked("async caller namespace"),
    },
    "function_call_output": {
        "call_id!": CALL_ID,
        "output!": INPUT,
        **unchecked("id caller name namespace status"),
    },
}
FUNCTION_TOOL = FUNCTION | unchecked("allowed_callers async defer_loading output_schema")
BODY = {
    **SETTINGS,
    "input!": (str, [Tagged("type", ITEMS, default="message")]),
    "instructions": (str, None),
    "max_output_tokens": (at_least(16), None),
    "tools": [Tagged("type", {"function": FUNCTION_TOOL})],
    "include": ([{"reasoning.encrypted_content", "message.output_text.logprobs"}], None),
    "previous_response_id": (str, None),
    "reasoning": (
        {
            "effort": EFFORT,
            "summary": ({"auto", "concise", "detailed"}, None),
            **unchecked("context experimental generate_summary mode"),
        },
        None,
    ),
    "stream_options": ({"include_obfuscation": bool}, None),
    **unchecked("access_programs background background_options context_management conversation image"),
    **unchecked("max_tool_calls prompt storage_routing text truncation"),
}


def items_of(body):
    given = body["input"]
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    return [{"type": "message"} | item for item in items]


def from_assistant(item):
    return item["type"] in ("reasoning", "function_call") or item.get("role") == "assistant"


def encrypted(reasoning_id):
    return "gAAAAA" + seal(reasoning_id)


def check_request(body, reasoning_of, stored):
    """`reasoning_of` maps an item's id to its reasoning item's; `stored` holds the reasoning ids kept."""
    check(body, BODY)
    check_openai_functions(body.get("tools", ()))
    if previous := body.get("previous_response_id"):
        raise Invalid(
            f"Previous response with id '{previous}' not found.",
            param="previous_response_id",
            code="previous_response_not_found",
        )
    if not body["input"]:
        raise Invalid("Missing required parameter: 'input'.", code="missing_required_parameter")
    items = items_of(body)
    _check_ids(items, reasoning_of)
    _check_reasoning(items, () if body.get("store") is False else stored)
    _check_calls(items)


def _check_ids(items, reasoning_of):
    seen = set()
    for item in items:
        if not item.get("id"):
            continue
        if item["id"] in seen:
            raise Invalid(f"Duplicate item found with id {item['id']}.", param="input")
        if (needed := reasoning_of.get(item["id"])) and needed not in seen:
            raise Invalid(
                f"Item '{item['id']}' of type '{item['type']}' was provided without its required "
                f"'reasoning' item: '{needed}'.",
                param="input",
            )
        seen.add(item["id"])


def _check_reasoning(items, stored):
    for item, following in zip(items, [*items[1:], None], strict=True):
        if item["type"] != "reasoning":
            continue
        content = item.get("encrypted_content")
        if content is None and item["id"] not in stored:
            raise Invalid(
                f"Item with id '{item['id']}' not found. "
                "Items are not persisted when `store` is set to false.",
                status=404,
                param="input",
            )
        if content not in (None, encrypted(item["id"])):
            raise Invalid(
                f"The encrypted content for item {item['id']} could not be verified.",
                code="invalid_encrypted_content",
            )
        if not (following and from_assistant(following)):
            raise Invalid(
                f"Item '{item['id']}' of type 'reasoning' was provided without its required following item.",
                param="input",
            )


def _check_calls(items):
    open_calls = []
    for item in items:
        if item["type"] == "function_call":
            open_calls.append(item["call_id"])
        elif item["type"] == "function_call_output":
            if item["call_id"] not in open_calls:
                raise Invalid(
                    f"No tool call found for function call output with call_id {item['call_id']}.",
                    param="input",
                )
            open_calls.remove(item["call_id"])
    if open_calls:
        raise Invalid(f"No tool output found for function call {open_calls[0]}.", param="input")
