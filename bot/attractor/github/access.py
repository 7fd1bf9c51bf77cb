"""Which repository a job works on, and with what right."""

from dataclasses import dataclass

from attractor.record.token import Token


@dataclass(frozen=True)
class Access:
    repository: str
    api_url: str
    graphql_url: str
    token: Token
