"""The packs whose steps work on a run's drafts."""

from attractor.checks.changes.steps import CHANGES
from attractor.checks.proofs.lane import LANE

PACKS = (
    LANE,
    CHANGES,
)  # fmt: skip
