"""Tokens, and what each may do."""

import base64
import math
import secrets
import time
from dataclasses import dataclass

_LEVELS = {None: 0, "read": 1, "write": 2}


@dataclass(frozen=True)
class Grant:
    login: str
    permissions: dict[str, str | None]
    repositories: frozenset[str] | None = None
    """In lower case. None is for all."""
    expires: float = math.inf

    def reaches(self, repository):
        return self.repositories is None or repository.lower() in self.repositories

    def allows(self, needs):
        """`needs` is written as in x-accepted-github-permissions: `;` between choices, `,` within one."""
        return any(all(map(self._has, choice.split(","))) for choice in needs.split(";"))

    def _has(self, need):
        name, level = need.strip().split("=")
        return _LEVELS[self.permissions.get(name)] >= _LEVELS[level]


def grant_of(hub, token):
    grant = hub.grants.get(token)
    return grant if grant and time.time() < grant.expires else None


def is_bot(login):
    return login.endswith("[bot]")


def mint(login):
    if is_bot(login):
        return "ghs_15368_" + ".".join(secrets.token_urlsafe(size) for size in (27, 150, 64))
    return "ghu_" + secrets.token_hex(18)


def basic_header(token):
    return "basic " + base64.b64encode(f"x-access-token:{token}".encode()).decode()


def from_basic_header(header):
    scheme, _, encoded = header.partition(" ")
    try:
        user, _, token = base64.b64decode(encoded, validate=True).decode().partition(":")
    except ValueError:
        return None
    return token if (scheme.lower(), user) == ("basic", "x-access-token") else None


def from_bearer_header(header):
    scheme, _, token = header.partition(" ")
    return token if scheme.lower() in ("bearer", "token") else None
