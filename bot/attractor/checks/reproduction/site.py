"""What a run lends to the checks that run a change's code."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from attractor.checks.proofs.settings import ProofSettings
from attractor.record.secrets import Secrets

if TYPE_CHECKING:
    from attractor.workspace.bench import Bench

_SCRIPT_SECONDS = 60


@dataclass(frozen=True)
class Site:
    settings: ProofSettings
    trusted: str
    """Names the only commit on which `setup` may run."""
    secrets: Secrets
    open_bench: Callable[[], Awaitable["Bench"]]
    """It lasts until the run ends."""
    spare_seconds: Callable[[], float]
    """How much longer commands may go on, and still leave the review the time to finish."""
    warn: Callable[[str], None]

    @property
    def script_seconds(self) -> float:
        return min(_SCRIPT_SECONDS, self.settings.test_minutes * 60)
