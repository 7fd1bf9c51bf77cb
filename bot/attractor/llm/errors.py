"""What a provider's refusals mean for a run."""

import re

from attractor.llm.model import Endpoint
from attractor.record.faults import Fault, Outage

SDK_RETRIES = 4
"""The SDKs repeat a request that gets no answer, a rate limit or a server error, and honour retry-after."""

_TOO_LONG = re.compile(r"context[ _](length|window|size)|prompt is too long|request.too.large", re.IGNORECASE)
_OUTPUT_LIMIT = re.compile(r"max_(completion_|output_)?tokens|in the completion", re.IGNORECASE)
_NO_CREDIT = re.compile(r"credit balance|insufficient_quota|billing_\w+|usage limits", re.IGNORECASE)


class ContextFull(Exception):
    """The conversation no longer fits the model."""


class OutputLimit(Outage):
    """The server won't allow a reply as long as was asked for."""


class BrokenStream(Exception):
    """A reply began and did not end. The SDKs don't repeat these."""


def refused(endpoint: Endpoint, status: int, body: object) -> Exception:
    said = _message(body)
    if status in (401, 403):
        # What the provider said is left out, since some quote part of the key.
        return Fault(
            f"{endpoint} refused the key (HTTP {status}). Check {endpoint.key_variable} and its access."
        )
    if status == 404:
        return Fault(f"{endpoint} was not found ({said}). Check the model's name and the base URL.")
    if status == 402 or _NO_CREDIT.search(str(body)):
        return Fault(f"{endpoint} can't be paid for ({said}). Check the account's credit and limits.")
    if status == 400 and _OUTPUT_LIMIT.search(said):
        return OutputLimit(f"{endpoint} allows only very short replies ({said}). Use another model.")
    if status == 413 or (status <= 400 and _TOO_LONG.search(str(body))):
        return ContextFull(said)
    if status < 400:
        return BrokenStream(said)  # an error event inside the stream
    remedy = "Try again later." if status in (408, 429) or status >= 500 else "Check the model's settings."
    return Outage(f"{endpoint} answered HTTP {status} ({said}). {remedy}")


def unreachable(endpoint: Endpoint) -> Outage:
    return Outage(f"{endpoint} could not be reached. Check the base URL and the network, and try again.")


def _message(body: object) -> str:
    while isinstance(body, dict):
        body = body.get("error") or body.get("message") or str(body)
    return " ".join(str(body or "no message").split())[:300]
