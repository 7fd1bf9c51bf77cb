"""`check.documents`: a change touches only documents, and the text that had drifted is gone from them."""

from attractor.agent.file_tools import lines_of
from attractor.checks.drift.documents import Scope
from attractor.checks.drift.ledger import PARAM, Ledger, places
from attractor.checks.proofs.comparing import listed
from attractor.checks.proofs.inquiry import Inquiry
from attractor.record.faults import Fault
from attractor.record.journal import Journal
from attractor.record.outcome import Outcome
from attractor.record.proposals import Finding

MOST_CORRECTIONS = 40
_PLAIN_FILE = "100644"


def to_correct(journal: Journal) -> tuple[Scope, list[Finding]]:
    if not (remembered := journal.params.get(PARAM)):
        raise Fault(
            f"This pipeline corrects what a drift review found. Give that with --param {PARAM}=@FILE."
        )
    ledger = Ledger.parse(remembered, f'The param "{PARAM}"')
    return ledger.scope, ledger.open[:MOST_CORRECTIONS]


async def documents(inquiry: Inquiry) -> Outcome:
    work = inquiry.work
    scope, findings = to_correct(work.journal)
    base, (tree, _) = work.ground.base, await work.candidate()
    layer = await work.store.layer(base, tree)
    if others := [path for path in layer if not scope.is_document(path)]:
        reason = f"Only documents may change. Put these back as they were: {listed(others)}."
        return await inquiry.refuted("documents", tree, reason)
    if others := [
        path for path, (old, new) in layer.items() if new.mode != (old.mode if old.exists else _PLAIN_FILE)
    ]:
        reason = f"A document may not be deleted, linked or made executable. Undo that: {listed(others)}."
        return await inquiry.refuted("documents", tree, reason)

    async def times(finding: Finding, within: str) -> int:
        text = work.journal.secrets.redact(await work.store.read(within, finding.path) or "")
        return len(places(lines_of(text.removeprefix("\ufeff")), finding.quote))

    due = [(finding, count) for finding in findings if (count := await times(finding, base))]
    left = [finding for finding, count in due if await times(finding, tree) >= count]
    names = listed([f"{finding.path}:{finding.line} ({finding.id})" for finding in left]) if left else ""
    if not due:
        return await inquiry.refuted("documents", tree, "The base has been corrected already.", "no_change")
    # Where the code is at fault, the document is right to stay. That is believed once it has been questioned.
    if len(left) == len(due) or (left and "documents" not in work.dossier.proofs):
        return await inquiry.refuted("documents", tree, f"The text that drifted is still at {names}.")
    inquiry.remarks += [f"Left as it was: {names}."] if left else []
    gone = f"{len(due) - len(left)} of {len(due)}"
    return await inquiry.holds(
        "documents", tree, f"Only documents changed. Drifting quotes now gone: {gone}."
    )
