"""Declares the steps that take a failing test to a proven fix, and those that every change needs."""

from attractor.checks.proofs.arguments import DefineDone, RaiseObjection
from attractor.checks.proofs.pack import Claim, Pack, Step, WorkTool
from attractor.graph import values

ONLY = values.one_of("test")
NEEDS = values.one_of("suite", "passing")

_HERE = "attractor.checks.proofs"
_VARIABLES = (
    "issue",
    "remarks",
    "criteria",
    "revisions",
    "suite",
    "run",
    "definition",
    "so_far",
    "tests",
    "change",
    "feedback",
)

LANE = Pack(
    steps=(
        Step("check.criteria", f"{_HERE}.definition:criteria", routing=True),
        Step("check.ready", f"{_HERE}.ready:ready", {"needs": NEEDS}),
        Step("check.red", f"{_HERE}.red:red", {"given": values.flag}, Claim("red", of="tests")),
        Step("check.green", f"{_HERE}.green:green", claim=Claim("green")),
        Step(
            "check.cheat",
            f"{_HERE}.cheating:cheat",
            {"max_refusals": values.count},
            Claim("cheat", of="any", needed=False),
        ),
        Step("check.objections", f"{_HERE}.objections:objections", claim=Claim("critic")),
        Step("check.regression", f"{_HERE}.green:regression", claim=Claim("regression")),
        Step("check.approved", f"{_HERE}.definition:approved", routing=True),
        Step(
            "check.documents",
            "attractor.checks.drift.corrections:documents",
            claim=Claim("documents", suffices=True),
        ),
        Step("work.approve", f"{_HERE}.definition:approve", {"waived": values.flag}, routing=True),
        Step("work.sync", f"{_HERE}.syncing:sync", routing=True),
        Step("work.offer", f"{_HERE}.offering:offer", {"only": ONLY, "title": str}),
        Step("work.salvage", f"{_HERE}.offering:salvage", {"title": str}, routing=True),
        Step("work.report", f"{_HERE}.offering:report", {"ending": str}),
    ),
    tools=(
        WorkTool("define_done", DefineDone, f"{_HERE}.definition:define_done", ordered=True),
        WorkTool("raise_objection", RaiseObjection, f"{_HERE}.objections:raise_objection", "run"),
    ),
    variables={f"work.{name}": f"{_HERE}.briefing:briefing" for name in _VARIABLES},
)
