import pytest

from attractor.llm.providers import find_endpoint
from attractor.record.faults import Fault


@pytest.mark.parametrize(
    ("model", "environment", "chosen"),
    [
        (None, {"ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": "b"}, "anthropic/claude-sonnet-5-6"),
        (None, {"ANTHROPIC_API_KEY": "", "OPENAI_API_KEY": "b"}, "openai/gpt-6.2-sol"),
        (" OpenAI-Compatible/Org/Name ", {"OPENAI_API_KEY": "b"}, "openai-compatible/Org/Name"),
    ],
)
def test_the_model_follows_the_name_or_else_the_key(model, environment, chosen):
    assert str(find_endpoint(model, environment)) == chosen


def test_a_key_pasted_with_a_line_end_works_and_is_never_shown():
    endpoint = find_endpoint(None, {"OPENAI_API_KEY": "sk-secret\n", "OPENAI_BASE_URL": ""})
    assert (endpoint.key, endpoint.base_url) == ("sk-secret", "https://api.openai.com/v1")
    assert "sk-secret" not in repr(endpoint)


@pytest.mark.parametrize(
    ("model", "environment", "remedy"),
    [
        ("antropic/x", {}, 'Did you mean "anthropic"?'),
        ("openai-compatible/x", {}, "set it to none"),
        ("openai/x", {"OPENAI_API_KEY": "sk-a\nb"}, "line break"),
        ("openai/x", {"OPENAI_API_KEY": "b", "OPENAI_BASE_URL": "localhost:1"}, "not a URL"),
    ],
)
def test_a_model_that_cannot_work_gets_the_remedy(model, environment, remedy):
    with pytest.raises(Fault, match=remedy):
        find_endpoint(model, environment)
