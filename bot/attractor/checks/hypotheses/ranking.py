"""The steps that look at the recorded hypotheses, and put them in order."""

from attractor.checks.hypotheses.recording import under_way
from attractor.checks.proofs.inquiry import Inquiry
from attractor.checks.prose import quoted
from attractor.record.outcome import Outcome, Status
from attractor.record.studies import Hypothesis
from attractor.record.templates import Templates

_NOTHING = "No hypothesis has confirmed evidence for it."
_POINTS = {"high": 4, "medium": 2, "low": 0}
_templates = Templates(__file__, quoted=quoted)


def ranked(hypotheses: tuple[Hypothesis, ...]) -> tuple[Hypothesis, ...]:
    """Each side counts by its strongest piece, so that repeating evidence gains nothing."""

    def strength(one: Hypothesis, stance: str) -> int:
        clues = (clue for clue in one.clues if clue.stance == stance)
        return max((2 if clue.trial and not clue.general else 1 for clue in clues), default=0)

    def place(one: Hypothesis) -> tuple[bool, int]:
        points = _POINTS[one.likelihood] + strength(one, "for") - 2 * strength(one, "against")
        return one.standing == "ruled out", -points

    return tuple(sorted(hypotheses, key=place))


async def recorded(inquiry: Inquiry, name: str) -> str:
    return _templates.render("recorded", hypotheses=(await under_way(inquiry.work)).hypotheses)


async def gathered(inquiry: Inquiry) -> Outcome:
    study, visit = await under_way(inquiry.work), inquiry.visit
    if not study.standing:
        # A model that claims a success, and has recorded nothing, is told so once.
        again = visit.path.endswith("#1") and visit.previous.status.passed
        notes = f"{_NOTHING} Only what is recorded counts."
        return Outcome(status=Status.FAIL, preferred_label="empty" if again else "exhausted", notes=notes)
    return Outcome(status=Status.SUCCESS, notes=f"Hypotheses with confirmed evidence: {len(study.standing)}.")


async def conclude(inquiry: Inquiry) -> Outcome:
    """`check.hypotheses` comes straight after the step that challenges them."""
    visit = inquiry.visit
    study = await under_way(inquiry.work, visit.path)
    challenged = bool(study.standing) and visit.previous.status is Status.SUCCESS
    update = {"hypotheses": ranked(study.hypotheses), "challenged": challenged, "concluded": visit.path}
    inquiry.work.journal.propose(visit.path, study := study.model_copy(update=update))
    if study.standing:
        return Outcome(status=Status.SUCCESS, notes=f"The likeliest: {study.standing[0].statement}")
    return Outcome(status=Status.PARTIAL_SUCCESS, preferred_label="ended", notes=_NOTHING)
