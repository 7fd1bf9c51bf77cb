"""A plan of parts, each built in a draft of its own, and their merge into the change."""

from collections import Counter

from attractor.agent.tool import Desk, ToolError
from attractor.checks.changes.steps import PlanParts
from attractor.checks.proofs.comparing import listed
from attractor.checks.proofs.inquiry import Inquiry
from attractor.checks.proofs.lab import Lab
from attractor.checks.proofs.work import CHANGE, Work
from attractor.engine.memory import BRANCH_RESULTS
from attractor.graph import values
from attractor.record.artifacts import Artifacts
from attractor.record.outcome import Outcome, Status
from attractor.record.templates import Templates
from attractor.record.work import Draft

_PLAN = "parts-1"
_OWED = "internal.parts"
"""For each part that is still to be built, by the name of its draft, what went wrong with it before."""
_LONGEST_PATCH = 15_000
_templates = Templates(__file__)


async def plan_parts(work: Work, lab: Lab, call: PlanParts, desk: Desk) -> str:
    owners = Counter(path for part in call.parts for path in set(map(desk.files.relative, part.files)))
    if shared := [path for path, count in owners.items() if count > 1]:
        raise ToolError(f"Not recorded. Give each file to one part, which is not so for {listed(shared)}.")
    Artifacts(work.journal.directory, work.journal.secrets).store(_PLAN, call.model_dump(mode="json"))
    return "Recorded."


def _plan(inquiry: Inquiry) -> PlanParts:
    return PlanParts.model_validate(inquiry.visit.artifacts.retrieve(_PLAN))


def _drafts(plan: PlanParts) -> list[str]:
    return [f"part{number}" for number, _ in enumerate(plan.parts, 1)]


def _owed(inquiry: Inquiry) -> dict[str, str]:
    owed = inquiry.visit.context.get(_OWED)
    return {name: str(setback) for name, setback in owed.items()} if isinstance(owed, dict) else {}


async def planned(inquiry: Inquiry) -> Outcome:
    """`check.plan`. Each part begins from the change as it stands, with what the planner has put there."""
    if _PLAN not in inquiry.visit.artifacts:
        return Outcome.failure("There is no plan. Call plan_parts.")
    plan = _plan(inquiry)
    await _begin_from(inquiry, await inquiry.work.stack(CHANGE), _drafts(plan))
    return Outcome(
        status=Status.SUCCESS,
        notes=f"The parts: {'; '.join(part.title for part in plan.parts)}.",
        context_updates={_OWED: dict.fromkeys(_drafts(plan), "")},
    )


async def assign(inquiry: Inquiry) -> Outcome:
    """`work.part`. Its notes are the assignment of the part that the context names."""
    name, owed = inquiry.visit.memory.value_of("part") or "", _owed(inquiry)
    if name not in owed:
        return Outcome(status=Status.SUCCESS, preferred_label="none")
    plan = _plan(inquiry)
    part = plan.parts[_drafts(plan).index(name)]
    notes = _templates.render("part", plan=plan, part=part, setback=owed[name])
    return Outcome(status=Status.SUCCESS, notes=notes)


async def merge(inquiry: Inquiry) -> Outcome:
    """`check.merge`. A part that conflicts, failed or is empty is owed again, on top of the others."""
    work, visit, store, plan = inquiry.work, inquiry.visit, inquiry.work.store, _plan(inquiry)
    titles = dict(zip(_drafts(plan), (part.title for part in plan.parts), strict=True))
    results = visit.context.get(BRANCH_RESULTS)
    failed = {
        branch["node_id"]: branch["notes"]
        for branch in (results if isinstance(results, list) else ())
        if isinstance(branch, dict) and branch["status"] == Status.FAIL
    }
    merged = start = await work.stack(CHANGE)
    owed = {}
    for name in _owed(inquiry):
        built = await work.stack(name)
        tree, conflicts = await store.merge(start, merged, built)
        if conflicts:
            patch = (await store.patch(start, built))[:_LONGEST_PATCH]
            owed[name] = (
                f"It conflicted with another part in {listed(conflicts)}, so it was not kept:\n{patch}"
            )
            continue
        merged = tree
        if name in failed:
            owed[name] = f"It was not finished. {failed[name]}".strip()
        elif built == start:
            owed[name] = "It changed nothing."
    await _begin_from(inquiry, merged, list(owed))
    await work.keep(visit.path, CHANGE, await store.layer(work.ground.base, merged))
    if owed:
        said = (f"{titles[name]}: {setback.splitlines()[0].rstrip(':')}" for name, setback in owed.items())
        is_last = int(visit.path.rpartition("#")[2]) >= visit.node.attributes.read("rounds", values.count, 3)
        reason = "\n".join(["Not every part is in.", *said])
        outcome = await inquiry.refuted("parts", merged, reason, "" if is_last else "rebuild")
    else:
        inquiry.remarks += [f"Part {number}: {part.title}." for number, part in enumerate(plan.parts, 1)]
        count = (
            f"{len(titles)} parts were built apart, and merged"
            if len(titles) > 1
            else "It was built in one part"
        )
        outcome = await inquiry.holds("parts", merged, f"{count}.")
    return outcome.model_copy(update={"context_updates": {_OWED: dict(owed)}})


async def _begin_from(inquiry: Inquiry, tree: str, drafts: list[str]) -> None:
    work = inquiry.work
    await work.save(tree, work.ground.base)
    for name in drafts:
        work.journal.propose(inquiry.visit.path, Draft(id=f"draft:{name}", tree=tree))
