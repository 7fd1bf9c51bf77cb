"""The definition of done, and its approval."""

from attractor.agent.tool import Desk, ToolError
from attractor.checks.proofs.arguments import DefineDone
from attractor.checks.proofs.inquiry import Inquiry
from attractor.checks.proofs.lab import Lab
from attractor.checks.proofs.work import Work
from attractor.graph import values
from attractor.record.faults import Fault
from attractor.record.outcome import SUCCESS, Outcome, Status
from attractor.record.work import Approval, Definition, Expected

_SHORTEST_REASON = 4


async def criteria(inquiry: Inquiry) -> Outcome:
    """`check.criteria`."""
    if (pinned := inquiry.work.criteria) is None:
        raise Fault("This pipeline works from acceptance criteria. Give them with --param criteria=@FILE.")
    return Outcome(status=Status.SUCCESS, notes=f"The criteria are pinned as {pinned.digest[:12]}.")


async def define_done(work: Work, lab: Lab, call: DefineDone, desk: Desk) -> str:
    criteria = {item.id: item for item in work.criteria.items} if work.criteria else {}
    tests, problems = [], []
    for given in call.tests:
        path = desk.files.relative(given.path)
        criterion = criteria.get(given.criterion.strip().upper())
        if not work.is_test(path) or desk.files.stamp(path) is None:
            problems.append(f"{path} is not a test file of this project.")
        if criteria and criterion is None:
            problems.append(f"{given.name} needs a criterion, one of {', '.join(criteria)}.")
        if not criterion and len(given.fails_with.strip()) < _SHORTEST_REASON:
            problems.append(f"{given.name} needs fails_with. List only tests that fail now.")
        named = criterion.id if criterion else ""
        tests.append(
            Expected(path=path, name=given.name, fails_with=given.fails_with.strip(), criterion=named)
        )
    if untested := [name for name in criteria if all(test.criterion != name for test in tests)]:
        problems.append(f"No test checks {', '.join(untested)}.")
    if len({test.name for test in tests}) < len(tests):
        problems.append("List each test once, and give each a name of its own.")
    if problems:
        raise ToolError(f"Not recorded. {' '.join(problems)}")
    title = " ".join(call.title.split())
    desk.journal.propose(desk.step, Definition(title=title, text=call.definition.strip(), tests=tuple(tests)))
    return "Recorded. Code runs these tests when this step ends."


async def is_approved(work: Work) -> bool:
    dossier = work.dossier
    if not work.settings.approval or not dossier.definition or dossier.definition.derived:
        return True
    return dossier.approval is not None and dossier.approval.tests == await work.digest()


async def approved(inquiry: Inquiry) -> Outcome:
    """`check.approved`."""
    if await is_approved(inquiry.work):
        return SUCCESS
    changed = inquiry.work.dossier.approval is not None
    notes = "The tests have changed since they were approved." if changed else "The tests need approval."
    return Outcome(status=Status.FAIL, preferred_label="unapproved", notes=notes)


async def approve(inquiry: Inquiry) -> Outcome:
    """`work.approve` binds the answer at a gate to what stood when it was asked."""
    work, visit = inquiry.work, inquiry.visit
    waived = visit.node.attributes.read("waived", values.flag, False)
    if not waived and visit.memory.history[-1].node.type != "wait.human":
        raise Fault(f'"{visit.node.id}" records an approval, so only a human gate may lead to it.')
    work.journal.propose(visit.path, Approval(tests=await work.digest(), waived=waived))
    return SUCCESS
