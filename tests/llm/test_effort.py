"""Any effort may be asked of any model."""

import pytest

from attractor.record.faults import Outage
from tests.llm.conversing import CLAUDE, GPT
from tests.standins.models import Refuse, Say

ADAPTIVE = {"thinking": {"type": "adaptive", "display": "summarized"}}
SHOWN = {"includeThoughts": True}


def reasoning_of(request):
    body = request.body
    names = ("output_config", "thinking", "reasoning", "reasoning_effort")
    own = {name: body[name] for name in names if name in body}
    return own | body.get("generationConfig", {}).get("thinkingConfig", {})


@pytest.mark.parametrize(
    ("model", "effort", "sent"),
    [
        (CLAUDE, "", {}),
        (CLAUDE, "xhigh", {"output_config": {"effort": "xhigh"}} | ADAPTIVE),
        (CLAUDE, "minimal", {"output_config": {"effort": "low"}} | ADAPTIVE),
        ("anthropic/claude-opus-4-6", "xhigh", {"output_config": {"effort": "high"}} | ADAPTIVE),
        ("vertex/claude-opus-4-5@20251101", "max", {"output_config": {"effort": "high"}}),
        ("anthropic/claude-haiku-4-5", "medium", {}),
        ("bedrock/us.anthropic.claude-sonnet-4-20250514-v1:0", "medium", {}),
        (GPT, "medium", {"reasoning": {"effort": "medium", "summary": "auto"}}),
        ("openai/gpt-4.1", "medium", {}),
        ("openai-compatible/openai/gpt-4o", "medium", {}),
        ("openai-compatible/gpt-oss-120b", "medium", {"reasoning_effort": "medium"}),
        ("gemini/gemini-3.5-flash", "max", {"thinkingLevel": "HIGH"} | SHOWN),
        ("gemini/gemini-3-pro-preview", "medium", {}),
        ("gemini/gemini-2.5-pro", "high", {"thinkingBudget": 12_000} | SHOWN),
        ("gemini/gemini-2.0-flash", "medium", {}),
    ],
)
def test_a_known_model_is_sent_only_what_it_takes(models, converse, effort, sent):
    converse(effort=effort)
    assert [reasoning_of(request) for request in models.requests] == [sent]


@pytest.mark.parametrize(
    ("model", "part", "message"),
    [
        ("openai-compatible/ours", b"reasoning_effort", '"ours" does not support thinking'),
        ("openai-compatible/ours", b'"max_tokens"', "Not supported. Use 'max_completion_tokens' instead."),
        ("azure/ours", b"encrypted_content", "Encrypted content is not supported with this model."),
        ("azure/ours", b'"effort"', "Unsupported parameter: 'reasoning.effort' is not supported."),
        (GPT, b'"summary"', "Your organization must be verified to generate reasoning summaries."),
        (
            GPT,
            b"prompt_cache_breakpoint",
            "Unknown parameter: 'input[0].content[0].prompt_cache_breakpoint'.",
        ),
        ("anthropic/a-gateways-name", b"output_config", "output_config: Extra inputs are not permitted"),
        ("gemini/gemma-4", b"thinkingLevel", "Thinking level is not supported for this model."),
    ],
)
def test_what_a_model_refuses_is_left_out_from_then_on(models, converse, part, message):
    models.script = lambda request: Refuse(400, message) if part in request.data else Say("Done")
    assert [reply.text for reply in converse(2, effort="medium")] == ["Done", "Done"]
    assert len(models.requests) == 3


@pytest.mark.parametrize("model", [GPT])
def test_a_refusal_that_nothing_cures_ends_with_the_providers_words(models, converse):
    models.script = lambda request: Refuse(400, "This effort is in vain.")
    with pytest.raises(Outage, match="in vain"):
        converse(effort="max")
    efforts = [request.body.get("reasoning", {}).get("effort") for request in models.requests]
    assert efforts == ["max", "high", None]
