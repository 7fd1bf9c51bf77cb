"""Keeps known secret values out of whatever is written or posted."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping

from attractor.record.stored import Stored

HELD_BY_THE_BOT = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "OPENAI_API_KEY",
    "GEMINI_API_KEY",
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
)
"""Variables that no command may be given."""

REDACTED = "[redacted]"

# A shorter value is a placeholder, such as the key of a local server, and would blot out ordinary words.
_SHORTEST = 8
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)


def basic_credentials(token: str) -> str:
    """A token as git sends it to GitHub."""
    return b64encode(f"x-access-token:{token}".encode()).decode()


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        kept = {value.strip() for value in values if len(value.strip()) >= _SHORTEST}
        forms = {
            form for value in kept for form in (value, json.dumps(value)[1:-1], basic_credentials(value))
        }
        self._forms = sorted(forms, key=len, reverse=True)

    @classmethod
    def of(cls, environment: Mapping[str, str], passed: Iterable[str] = ()) -> "Secrets":
        """The bot's own secrets, and those of the variables passed to commands that are named like one."""
        names = [*HELD_BY_THE_BOT, *filter(_SECRET_NAME.search, passed)]
        return cls(environment.get(name, "") for name in names)

    def redact(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, REDACTED)
        return text

    def json_line(self, value: Stored) -> bytes:
        line = value.model_dump_json(exclude_unset=True)
        if any(form in line for form in self._forms):
            # Only values are rewritten: a password such as "pipeline" must not rename a field.
            line = json.dumps(self._scrub(json.loads(line)), ensure_ascii=False)
        return f"{line}\n".encode()

    def _scrub(self, value: object) -> object:
        if isinstance(value, dict):
            return {key: item if key == "kind" else self._scrub(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._scrub(item) for item in value]
        return self.redact(value) if isinstance(value, str) else value
