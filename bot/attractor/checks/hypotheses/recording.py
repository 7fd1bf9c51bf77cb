"""The tools that record hypotheses. None is ever stored without confirmed evidence."""

from collections.abc import Sequence

from attractor.agent.tool import Desk, ToolError
from attractor.checks.hypotheses.confirming import confirmed
from attractor.checks.hypotheses.pack import MOST_CLUES, AddEvidence, Offered, ProposeHypothesis
from attractor.checks.proofs.lab import Lab
from attractor.checks.proofs.work import Work
from attractor.record.studies import Clue, Hypothesis, Investigation, study_among

_MOST_HYPOTHESES = 8


async def under_way(work: Work, step: str = "") -> Investigation:
    """A new one follows one that was concluded, unless that very step is being repeated after a crash."""
    found = study_among(work.journal.proposals, Investigation)
    if found and found.concluded in ("", step):
        return found
    return Investigation(commit=work.ground.tip or work.ground.base, tree=(await work.candidate())[0])


async def propose(work: Work, lab: Lab, call: ProposeHypothesis, desk: Desk) -> str:
    clues = await _clues(work, lab, call.evidence, desk)
    if all(clue.general for clue in clues):
        raise ToolError(
            "Not recorded. Its commands print that without the repository's files too. Add a quote, or a "
            "command that runs the repository's code."
        )
    study = await under_way(work)
    if same := next((one for one in study.hypotheses if one.statement == call.statement), None):
        return _store(work, study, same, clues, desk)
    if len(study.hypotheses) >= _MOST_HYPOTHESES:
        raise ToolError(f"Not recorded. {_MOST_HYPOTHESES} hypotheses are enough.")
    name = f"H{len(study.hypotheses) + 1}"
    new = Hypothesis(id=name, statement=call.statement, likelihood=call.likelihood, clues=())
    return _store(work, study, new, clues, desk)


async def add(work: Work, lab: Lab, call: AddEvidence, desk: Desk) -> str:
    clues = await _clues(work, lab, call.evidence, desk)
    study = await under_way(work)
    known = {one.id: one for one in study.hypotheses}
    if (hypothesis := known.get(call.hypothesis.strip().upper())) is None:
        raise ToolError(f"Not recorded. The hypotheses are: {', '.join(known) or 'none yet'}.")
    hypothesis = hypothesis.model_copy(update={"likelihood": call.likelihood or hypothesis.likelihood})
    return _store(work, study, hypothesis, clues, desk)


async def _clues(work: Work, lab: Lab, evidence: Sequence[Offered], desk: Desk) -> list[Clue]:
    tree, clues = (await under_way(work)).tree, []
    for number, offered in enumerate(evidence, 1):
        try:
            clues.append(await confirmed(work, lab, tree, offered, desk))
        except ToolError as error:
            raise ToolError(f"Not recorded, because of evidence {number}. {error}") from None
    return clues


def _store(work: Work, study: Investigation, old: Hypothesis, clues: Sequence[Clue], desk: Desk) -> str:
    distinct = {
        (clue.stance, clue.path, clue.line, clue.trial and clue.trial.command): clue
        for clue in (*old.clues, *clues)
    }
    # Each side has its own limit, so that a heap of support leaves room for what speaks against it.
    for stance in ("for", "against"):
        if sum(clue.stance == stance for clue in distinct.values()) > MOST_CLUES:
            raise ToolError(f"Not recorded. {MOST_CLUES} pieces of evidence {stance} {old.id} are enough.")
    new = old.model_copy(update={"clues": tuple(distinct.values())})
    hypotheses = {one.id: one for one in study.hypotheses} | {new.id: new}
    work.journal.propose(desk.step, study.model_copy(update={"hypotheses": tuple(hypotheses.values())}))
    return f"Recorded. {new.id} is {new.standing}."
