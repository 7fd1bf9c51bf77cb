"""The packs whose steps work on a run's drafts."""

from attractor.checks.proofs.lane import LANE

PACKS = (
    LANE,
)  # fmt: skip
