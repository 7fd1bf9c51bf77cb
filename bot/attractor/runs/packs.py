"""The packs whose steps work on a run's drafts."""

from attractor.checks.changes.steps import CHANGES
from attractor.checks.hypotheses.pack import HYPOTHESES
from attractor.checks.missions.nodes import MISSIONS
from attractor.checks.proofs.lane import LANE
from attractor.checks.rubrics.pack import RUBRICS
from attractor.checks.simulations.pack import SIMULATIONS
from attractor.runs.designs import DESIGNS

PACKS = (
    HYPOTHESES,
    RUBRICS,
    SIMULATIONS,
    LANE,
    CHANGES,
    MISSIONS,
    DESIGNS,
)  # fmt: skip
