"""From a name such as `anthropic/claude-sonnet-5-6` to a model. No SDK is imported until one is needed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module

from attractor.llm.model import Endpoint, Model
from attractor.record.faults import Fault, did_you_mean


@dataclass(frozen=True)
class _Provider:
    adapter: str
    key_variable: str
    url_variable: str
    url: str
    default_model: str = ""


_OPENAI = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1")
_PROVIDERS = {
    "anthropic": _Provider(
        "anthropic_messages:AnthropicMessages",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        "claude-sonnet-5-6",
    ),
    "openai": _Provider("openai_responses:OpenAIResponses", *_OPENAI, "gpt-6.2-sol"),
    "openai-compatible": _Provider("openai_chat:OpenAIChat", *_OPENAI),
}
_URL = re.compile(r"https?://([^\s/@]+@)?([\w.-]+|\[[\w:.]+\])(:\d{1,5})?(/\S*)?")
_WHERE = "In a workflow, store it as a repository secret and pass it to the action."


def split_model(model: str) -> tuple[str, str]:
    """The provider and the model's own name. Raises ValueError with the remedy."""
    provider, _, name = (part.strip() for part in model.partition("/"))
    forms = ", ".join(f"{known}/NAME" for known in _PROVIDERS)
    if not name:
        raise ValueError(f'"{model}" does not name a provider and a model. Write one of {forms}.')
    if provider.lower() not in _PROVIDERS:
        hint = did_you_mean(provider, _PROVIDERS) or f" Write one of {forms}."
        raise ValueError(f'"{provider}" is not a provider.{hint}')
    return provider.lower(), name


def default_model(environment: Mapping[str, str]) -> str | None:
    """A sensible model for the first key that is set."""
    for name, provider in _PROVIDERS.items():
        if provider.default_model and environment.get(provider.key_variable, "").strip():
            return f"{name}/{provider.default_model}"
    return None


def find_endpoint(model: str | None, environment: Mapping[str, str]) -> Endpoint:
    model = model or default_model(environment)
    if model is None:
        raise Fault(f"No model key is set. Set ANTHROPIC_API_KEY or OPENAI_API_KEY. {_WHERE}")
    try:
        provider_name, name = split_model(model)
    except ValueError as error:
        raise Fault(f"The model {error}") from None
    provider = _PROVIDERS[provider_name]
    key = environment.get(provider.key_variable, "").strip()
    if not key:
        remedy = _WHERE if provider.default_model else "For a server that takes no key, set it to none."
        raise Fault(f"{provider_name}/{name} needs {provider.key_variable}, which is not set. {remedy}")
    if not (key.isascii() and key.isprintable()):
        raise Fault(
            f"{provider.key_variable} holds a character that no key has, such as a line break. Correct it."
        )
    url = environment.get(provider.url_variable, "").strip() or provider.url
    if not _URL.fullmatch(url):
        raise Fault(f"{provider.url_variable} is not a URL. Write it like {provider.url}.")
    return Endpoint(provider_name, name, provider.key_variable, key, url)


def connect(endpoint: Endpoint) -> Model:
    module, _, name = _PROVIDERS[endpoint.provider].adapter.partition(":")
    model: Model = getattr(import_module(f"attractor.llm.{module}"), name)(endpoint)
    return model
