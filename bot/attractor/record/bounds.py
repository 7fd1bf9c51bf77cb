"""What the operator of a server allows one job, whatever its repository's settings ask for.

They travel in the job's environment, which reaches everything that they bind. A workflow has none.
"""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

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


def allows(environment: Mapping[str, str], kind: str, value: object = "") -> bool:
    bounds = Bounds.of(environment)
    return bounds is None or str(value) in bounds.granted(kind)


def not_allowed(kind: str, value: object = "") -> str:
    """The cause and the remedy."""
    grant = f"{kind}={value}" if value else kind
    return f"This server does not allow {grant} for this repository. Its operator can, in ATTRACTOR_ALLOW."
