"""`work.show` puts a change before a person, and `work.accept` records that they want it."""

from attractor.checks.proofs.inquiry import Inquiry
from attractor.checks.proofs.offering import offer
from attractor.record.faults import Fault
from attractor.record.outcome import SUCCESS, Outcome
from attractor.record.questions import Question
from attractor.record.templates import Templates
from attractor.record.work import DECISION

_MOST_FILES = 30
_LONGEST_PATCH = 10_000
_templates = Templates(__file__)


async def show(inquiry: Inquiry) -> Outcome:
    """Someone else's branch gets nothing before the decision, so there the gate has the diff itself."""
    work = inquiry.work
    outcome = await offer(inquiry) if work.destination.is_own else SUCCESS
    if not outcome.status.passed:
        return outcome
    base, (tree, _), commits = work.ground.base, await work.candidate(), work.dossier.commits
    is_committed = commits and work.ground.tree == tree
    patch = "" if is_committed else await work.store.patch(base, tree)
    shown = _templates.render(
        "shown",
        files=await work.store.git.text(
            "diff-tree", "-r", "--stat=80", f"--stat-count={_MOST_FILES}", base, tree
        ),
        commits=commits if is_committed else None,
        patch=patch[:_LONGEST_PATCH],
        cut=len(patch) > _LONGEST_PATCH,
    )
    return outcome.model_copy(update={"context_updates": {"internal.shown": shown}})


async def accept(inquiry: Inquiry) -> Outcome:
    work, visit = inquiry.work, inquiry.visit
    question = work.journal.proposals.get(visit.memory.history[-1].path)
    # Auto-approve takes a gate's first choice, and a gate that nobody answers takes its default.
    if not isinstance(question, Question) or any(
        choice and choice.target == visit.node.id
        for choice in (*question.choices[:1], question.default, question.freeform)
    ):
        raise Fault(
            f'"{visit.node.id}" records a decision. Only a gate may lead to it, by a choice that is '
            "neither its first nor its default."
        )
    return await inquiry.holds(
        DECISION, (await work.candidate())[0], "A person approved exactly this change."
    )
