"""ATTRACTOR_ALLOW: what repositories may ask of the server, written like `acme/*:env=NPM_TOKEN web`."""

import re
from typing import NamedTuple

from attractor.record.faults import did_you_mean
from attractor.record.secrets import HELD_BY_THE_BOT

_PORT = r"[1-9][0-9]{0,4}"
_KINDS = {
    "env": (r"[A-Za-z_]\w*", "env=NAME"),
    "service": (_PORT, "service=PORT"),
    "host": (rf"[\w.-]+:{_PORT}", "host=NAME:PORT"),
    "model": (r"\S+", "model=PROVIDER/NAME"),
    "forks": ("", "forks, with no value"),
    "network": ("", "network, with no value"),
    "web": ("", "web, with no value"),
    "workers": ("", "workers, with no value"),
}
_GRANT = re.compile(r"(?:(?P<scope>[^:=]*):)?(?P<kind>[^=]*)(?:=(?P<value>.*))?")
_SCOPE = re.compile(r"[\w*.-]+/[\w*.-]+")


class Grant(NamedTuple):
    scope: str
    """A pattern for OWNER/REPOSITORY, in lower case."""
    kind: str
    value: str


def read_grants(text: str) -> tuple[Grant, ...]:
    """Raises ValueError with the remedy."""
    return tuple(map(_grant, text.replace(",", " ").split()))


def _grant(word: str) -> Grant:
    found = _GRANT.fullmatch(word)
    assert found
    scope, kind, value = found["scope"], found["kind"].lower(), found["value"] or ""
    if scope is not None and not _SCOPE.fullmatch(scope):
        raise ValueError(f'"{scope}" names no repositories. Write OWNER/NAME or OWNER/* before the colon')
    if kind not in _KINDS:
        hint = did_you_mean(kind, _KINDS) or f" The kinds are {', '.join(_KINDS)}"
        raise ValueError(f'"{kind}" is no kind of grant.{hint}')
    pattern, form = _KINDS[kind]
    if not re.fullmatch(pattern, value, re.ASCII):
        raise ValueError(f"a grant of {kind} is written {form}")
    if kind == "env" and (value.upper() in HELD_BY_THE_BOT or value.upper().startswith("ATTRACTOR_")):
        raise ValueError(f"{value} is the server's own, and no command may have it")
    return Grant((scope or "*").lower(), kind, value if kind == "env" else value.lower())
