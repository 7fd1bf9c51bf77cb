"""What the operator of a server allows one job, whatever its repository's settings ask for.

They travel in the job's environment, which reaches everything that they bind. A workflow has none.
"""

import json
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from attractor.record.faults import Fault

VARIABLE = "ATTRACTOR_BOUNDS"


class Limits(NamedTuple):
    """On one command, with all that it starts."""

    memory_mb: int
    processes: int
    """Threads count too."""
    disk_mb: int
    minutes: float


class Bounds(NamedTuple):
    limits: Limits
    hidden: Sequence[str]
    """The real paths of files and directories that no command sees."""
    grants: Sequence[tuple[str, str]]
    """Each is a kind and its value, which is empty for a switch."""

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "Bounds | None":
        if VARIABLE not in environment:
            return None
        limits, hidden, grants = json.loads(environment[VARIABLE])
        return cls(Limits(*limits), hidden, [(kind, value) for kind, value in grants])

    def written(self) -> str:
        return json.dumps(self)

    def granted(self, kind: str) -> list[str]:
        return [value for given, value in self.grants if given == kind]


def allows(bounds: Bounds | None, kind: str, value: object = "") -> bool:
    return bounds is None or str(value) in bounds.granted(kind)


def not_allowed(kind: str, value: object = "") -> str:
    """The cause and the remedy."""
    grant = f"{kind}={value}" if value else kind
    return f"This server does not allow {grant} for this repository. Its operator can, in ATTRACTOR_ALLOW."


def check_model(model: str, environment: Mapping[str, str]) -> None:
    """The operator's own models always pass, and so does any other unless some are granted."""
    bounds = Bounds.of(environment)
    own = [
        environment.get(name, "").strip().lower() for name in ("ATTRACTOR_MODEL", "ATTRACTOR_FALLBACK_MODEL")
    ]
    if bounds is None or model.lower() in own:
        return
    # Some providers take the name as part of an address, to which the operator's key is sent.
    if ".." in model or not re.fullmatch(r"[\w.:@*/+-]+", model, re.ASCII):
        raise Fault(f'"{model}" is no name of a model. Use letters, digits and . : @ / + - alone.')
    if not any(fnmatchcase(model.lower(), pattern) for pattern in bounds.granted("model") or ["*"]):
        raise Fault(not_allowed("model", model))
