"""What passes between the HTTP server and the code that answers."""

from dataclasses import dataclass, field
from email.message import Message
from typing import Any


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message = field(repr=False)
    content: bytes = field(repr=False)
    body: Any = None
    """The content as parsed JSON, if it is JSON."""
    status: int | None = None
    """What was answered; None for a dropped connection."""


@dataclass
class Reply:
    body: Any = None
    """Bytes are sent as they are, None as nothing, anything else as JSON."""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


class Refusal(Exception):
    """Raised anywhere under a handler to answer with one of GitHub's error bodies."""

    def __init__(self, status, message, errors=None, headers=None):
        super().__init__(message)
        body = {
            "message": message,
            "documentation_url": "https://docs.github.com/rest",
            "status": str(status),
        }
        if errors:
            body["errors"] = errors
        self.reply = Reply(body, status, dict(headers or {}))


def invalid(resource, message=None, code="custom", **details):
    error = {"resource": resource, "code": code, **details, **({"message": message} if message else {})}
    return Refusal(422, "Validation Failed", [error])
