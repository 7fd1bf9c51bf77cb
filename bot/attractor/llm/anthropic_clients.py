"""The SDK's client for each place that serves Claude. Every credential is given, so none is searched for."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import anthropic

from attractor.llm.errors import SDK_RETRIES
from attractor.llm.model import KEY_FILE, Endpoint
from attractor.record.faults import Fault

Client = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex

_GOOGLE_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_GOOGLE_LOADERS = {
    "service_account": ("google.oauth2.service_account", "from_service_account_info"),
    "authorized_user": ("google.oauth2.credentials", "from_authorized_user_info"),
    "external_account": ("google.auth.identity_pool", "from_info"),
}


def client_for(endpoint: Endpoint) -> Client:
    make = {"bedrock": _bedrock, "vertex": _vertex}.get(endpoint.provider, _direct)
    # The agent makes a span for each call, and the SDK would add a second.
    client = make(endpoint, base_url=endpoint.base_url, max_retries=SDK_RETRIES, open_telemetry=False)
    # The SDK reads ANTHROPIC_CUSTOM_HEADERS from the process, and has no switch for that.
    client._custom_headers = endpoint.headers("ANTHROPIC_CUSTOM_HEADERS")
    return client


@contextmanager
def signing_in(endpoint: Endpoint) -> Iterator[None]:
    """The clouds' own libraries raise their errors through the SDK."""
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith(("google.auth", "botocore")):
            raise
        raise Fault(
            f"{endpoint} could not sign in ({type(error).__name__}). Check {endpoint.key_variable}."
        ) from None


def _direct(endpoint: Endpoint, **options: Any) -> Client:
    if endpoint.key_variable == "ANTHROPIC_AUTH_TOKEN":
        return anthropic.AsyncAnthropic(auth_token=endpoint.key, **options)
    return anthropic.AsyncAnthropic(api_key=endpoint.key, **options)


def _bedrock(endpoint: Endpoint, **options: Any) -> Client:
    client = anthropic.AsyncAnthropicBedrock(api_key=endpoint.key, aws_region=endpoint.region, **options)
    if endpoint.key_variable == "AWS_ACCESS_KEY_ID":
        # Given to the constructor, these would clash with a bearer token in the process's environment.
        client.api_key, client.aws_access_key = None, endpoint.key
        client.aws_secret_key = endpoint.variable("AWS_SECRET_ACCESS_KEY")
        client.aws_session_token = endpoint.variable("AWS_SESSION_TOKEN")
    return client


def _vertex(endpoint: Endpoint, **options: Any) -> Client:
    options |= {"region": endpoint.region, "project_id": endpoint.variable("ANTHROPIC_VERTEX_PROJECT_ID")}
    if endpoint.key_variable != KEY_FILE:
        return anthropic.AsyncAnthropicVertex(access_token=endpoint.key, **options)
    try:
        info = json.loads(Path(endpoint.key).read_bytes())
        module, loader = _GOOGLE_LOADERS[info["type"]]
        credentials = getattr(import_module(module).Credentials, loader)(info, scopes=_GOOGLE_SCOPES)
    except (OSError, ValueError, LookupError, TypeError):
        raise Fault(
            f"{endpoint.key_variable} names no readable file of type {', '.join(_GOOGLE_LOADERS)}. "
            "Correct it, or set CLOUDSDK_AUTH_ACCESS_TOKEN."
        ) from None
    return anthropic.AsyncAnthropicVertex(credentials=credentials, **options)
