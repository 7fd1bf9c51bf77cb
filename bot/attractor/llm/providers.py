"""From a name such as `anthropic/claude-sonnet-5-6` to a model. No SDK is imported until one is needed."""

import fnmatch
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from attractor.llm.model import PRICED_AS, Endpoint, Model
from attractor.record.faults import Fault, did_you_mean

Family = Literal["anthropic", "openai", "gemini", "other"]
_FAMILIES: dict[Family, str] = {
    "anthropic": "claude",
    "openai": r"(^|[/.])(gpt-\d|o\d\b|codex)",
    "gemini": "gemini",
}
_USUAL_WINDOWS = {"anthropic": 200_000, "openai": 272_000, "gemini": 1_000_000, "other": 128_000}


@dataclass(frozen=True)
class _Provider:
    adapter: str
    key_variable: str
    url_variable: str
    url: str
    default_model: str = ""
    path: str = ""
    """What follows the base URL."""
    family: Family = "other"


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
    "gemini": _Provider(
        "openai_chat:OpenAIChat",
        "GEMINI_API_KEY",
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com",
        "gemini-3.5-flash",
        "/v1beta/openai",
    ),
    "openai-compatible": _Provider("openai_chat:OpenAIChat", *_OPENAI),
}
NAMES = tuple(_PROVIDERS)
KNOWN = ", ".join(NAMES)
KEY_VARIABLES = tuple(dict.fromkeys(provider.key_variable for provider in _PROVIDERS.values()))
_URL = re.compile(r"https?://([^\s/@]+@)?([\w.-]+|\[[\w:.]+\])(:\d{1,5})?(/\S*)?")
_WHERE = "In a workflow, pass it to the action from a repository secret."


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


def usual_model(provider: str) -> str:
    """For a provider that is named without a model."""
    known = _PROVIDERS.get(provider.strip().lower())
    if known is None:
        raise Fault(
            f'"{provider}" is not a provider.{did_you_mean(provider, _PROVIDERS) or f" They are {KNOWN}."}'
        )
    if not known.default_model:
        raise Fault(f"{provider} has no usual model. Name one, as {provider}/NAME.")
    return f"{provider.strip().lower()}/{known.default_model}"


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
    return Endpoint(
        provider_name,
        _newest(provider_name, name),
        provider.key_variable,
        key,
        url.rstrip("/") + provider.path,
    )


def _newest(provider: str, pattern: str) -> str:
    """A name such as claude-sonnet-4-* stands for the newest match among the models with a known price."""
    if "*" not in pattern:
        return pattern
    from genai_prices.data import providers

    known = (
        model.id for item in providers if item.id == PRICED_AS.get(provider, item.id) for model in item.models
    )
    # Dates are left out, and of two names for one version the shorter is the general model.
    matches = {
        name: ([int(part) for part in re.findall(r"(?<!\d)\d{1,2}(?!\d)", name)][:2], -len(name))
        for name in fnmatch.filter(known, pattern)
    }
    if not matches:
        raise Fault(f"No known model of {provider} matches {pattern}. Name one in full.")
    return max(matches, key=matches.__getitem__)


def family(endpoint: Endpoint) -> Family:
    """Whose habits the model has, whoever serves it."""
    named = (name for name, pattern in _FAMILIES.items() if re.search(pattern, endpoint.name, re.IGNORECASE))
    return next(named, _PROVIDERS[endpoint.provider].family)


def context_window(endpoint: Endpoint) -> int:
    """In tokens. For a model that isn't known, what is usual in its family."""
    from attractor.llm.prices import listing

    known = listing(endpoint)
    return (known and known.context_window) or _USUAL_WINDOWS[family(endpoint)]


def connect(endpoint: Endpoint) -> Model:
    module, _, name = _PROVIDERS[endpoint.provider].adapter.partition(":")
    model: Model = getattr(import_module(f"attractor.llm.{module}"), name)(endpoint)
    return model
