"""The bot as a GitHub App: its own calls, and the tokens that it mints for jobs."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import jwt
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from attractor.github.access import Access, addresses
from attractor.github.api import Api, Refused
from attractor.record.faults import Fault, Outage
from attractor.record.secrets import MINTED
from attractor.record.token import BadCredentials, Minted, Token

PERMISSIONS = {
    "contents": "write",
    "issues": "write",
    "pull_requests": "write",
    "checks": "write",
    "actions": "read",
    "metadata": "read",
}
EVENTS = (
    "issues",
    "issue_comment",
    "pull_request",
    "pull_request_review_comment",
    "pull_request_review_thread",
    "merge_group",
    "push",
    "check_run",
    "workflow_run",
)

_KEY = "ATTRACTOR_PRIVATE_KEY"
_NEEDED = "write access to contents, issues, pull requests and checks, and read access to actions"
_LARGEST_KEY_FILE = 20_000
_REVOKE_SECONDS = 10
_LAST_WORDS_SECONDS = 60
"""How long a dead token is still redacted, for what is written as its job ends."""


class NotInstalled(Fault):
    """The App has no access to the repository, and trying again won't change that."""


class Installed(NamedTuple):
    repository: str
    installation: int


class Delivery(NamedTuple):
    id: int
    """Of one attempt, by which another is asked for."""
    guid: str
    """The X-GitHub-Delivery header, which every attempt shares."""
    event: str
    action: str
    at: datetime


@dataclass
class App:
    """It holds no connection, so any thread and any event loop may use it."""

    id: str
    key: RSAPrivateKey = field(repr=False)
    api_url: str
    graphql_url: str
    _slug: str = ""

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "App":
        for name in ("ATTRACTOR_APP_ID", _KEY):
            if not environment.get(name, "").strip():
                raise Fault(f"{name} is not set. `attractor create-app` makes an App, and gives its value.")
        return cls(
            environment["ATTRACTOR_APP_ID"].strip(), _private_key(environment), *addresses(environment)
        )

    async def slug(self) -> str:
        """Also proves that GitHub takes the App's id and key."""
        if not self._slug:
            async with self._api() as api:
                self._slug = (await api.request("GET", f"{self.api_url}/app")).json()["slug"]
        return self._slug

    @asynccontextmanager
    async def access(self, repository: str, installation: int | None = None) -> AsyncIterator[Access]:
        """To this repository alone. Its token renews itself, and is revoked when the block ends."""
        login = f"{await self.slug()}[bot]"
        if installation is None:
            async with self._api() as api:
                with _installed_on(repository):
                    found = await api.request("GET", f"{self.api_url}/repos/{repository}/installation")
            installation = found.json()["id"]
        scope = {"repositories": [repository.partition("/")[2]], "permissions": PERMISSIONS}
        async with self._token(installation, repository, scope) as token:
            yield Access(repository, self.api_url, self.graphql_url, token, login)

    async def installations(self) -> dict[int, str]:
        """The account of each that is not suspended, by its id."""
        async with self._api() as api:
            return {
                found["id"]: (found["account"] or {}).get("login", "")
                async for found in api.pages(f"{self.api_url}/app/installations")
                if not found.get("suspended_at")
            }

    async def repositories(self, installation: int) -> list[Installed]:
        """Without those that are archived, where nothing can be written."""
        scope = {"permissions": {"metadata": "read"}}
        async with self._token(installation, "its repositories", scope) as token, self._open(token) as api:
            listed = api.pages(f"{self.api_url}/installation/repositories", within="repositories")
            return [
                Installed(one["full_name"], installation) async for one in listed if not one.get("archived")
            ]

    async def failed_deliveries(self, since: datetime | None = None) -> list[Delivery]:
        """Those of which no attempt has got through, oldest first. GitHub keeps three days of them."""
        failed: dict[str, Delivery] = {}
        arrived = set()
        async with self._api() as api:
            async for item in api.pages(f"{self.api_url}/app/hook/deliveries"):  # newest first
                at = datetime.fromisoformat(item["delivered_at"])
                if since and at < since:
                    break
                if 200 <= item["status_code"] < 300:
                    arrived.add(item["guid"])
                else:
                    attempt = Delivery(item["id"], item["guid"], item["event"], item["action"] or "", at)
                    failed.setdefault(attempt.guid, attempt)
        return [one for one in reversed(failed.values()) if one.guid not in arrived]

    async def redeliver(self, delivery: Delivery) -> None:
        async with self._api() as api:
            await api.repeatable("POST", f"{self.api_url}/app/hook/deliveries/{delivery.id}/attempts", None)

    @asynccontextmanager
    async def _token(self, installation: int, what: str, scope: Mapping[str, Any]) -> AsyncIterator[Token]:
        async def mint() -> Minted:
            url = f"{self.api_url}/app/installations/{installation}/access_tokens"
            async with self._api() as api:
                with _installed_on(what):
                    answer = await api.repeatable("POST", url, scope)
            minted = Minted(answer["token"], datetime.fromisoformat(answer["expires_at"]).timestamp())
            MINTED.keep_secret(minted.value, minted.expires + _LAST_WORDS_SECONDS)
            return minted

        token = Token(*await mint(), mint)
        try:
            yield token
        finally:
            with suppress(Fault, TimeoutError):  # it expires anyway
                async with asyncio.timeout(_REVOKE_SECONDS), self._open(Token(token.value)) as api:
                    await api.request("DELETE", f"{self.api_url}/installation/token")
                MINTED.keep_secret(token.value, time.time() + _LAST_WORDS_SECONDS)

    @asynccontextmanager
    async def _api(self) -> AsyncIterator[Api]:
        """As the App itself."""

        async def sign() -> Minted:
            # GitHub allows ten minutes, and its clock may be behind ours.
            issued = int(time.time()) - 60
            claims = {"iss": self.id, "iat": issued, "exp": issued + 600}
            return Minted(jwt.encode(claims, self.key, "RS256"), issued + 600)

        try:
            async with self._open(Token("", 0, sign)) as api:
                yield api
        except BadCredentials as refusal:
            # Its jobs are kept while the operator puts that right.
            raise Outage(
                f"GitHub refused the App's credentials ({refusal.said}). Check that ATTRACTOR_APP_ID and "
                f"{_KEY} are those of one App at {self.api_url}, and that this machine's clock is right."
            ) from None

    @asynccontextmanager
    async def _open(self, token: Token) -> AsyncIterator[Api]:
        async with Api.open(Access("this App", self.api_url, self.graphql_url, token), _NEEDED) as api:
            yield api


@contextmanager
def _installed_on(what: str) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise NotInstalled(
            f"GitHub gives the App no token for {what} ({refusal.said}). Check that it is installed there "
            f"and not suspended, and that the owner has granted it {_NEEDED}."
        ) from None


def key_file(environment: Mapping[str, str]) -> Path | None:
    """None if the variable holds the key itself."""
    value = environment.get(_KEY, "").strip()
    return Path(value).expanduser() if value and "PRIVATE KEY" not in value else None


def _private_key(environment: Mapping[str, str]) -> RSAPrivateKey:
    """No message quotes the value, which may be a key in some other form."""
    remedy = "Set it to the path of the .pem file from the App's settings, or to that file's text."
    text = environment[_KEY]
    if file := key_file(environment):
        try:
            with file.open(encoding="utf-8-sig", errors="replace") as opened:
                text = opened.read(_LARGEST_KEY_FILE)
        except OSError as error:
            raise Fault(f"{_KEY} names no file that can be read ({error.strerror}). {remedy}") from None
    try:
        # A file of variables often holds the key on one line.
        key = load_pem_private_key(text.replace("\\n", "\n").encode(errors="replace"), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise Fault(f"{_KEY} is not an RSA private key without a passphrase. {remedy}")
    return key
