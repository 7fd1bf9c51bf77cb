"""The prompt variables of a run that changes code. They are views, so no model can overwrite one."""

from attractor.checks.proofs.inquiry import Inquiry
from attractor.checks.proofs.work import CHANGE
from attractor.checks.prose import quoted
from attractor.record.questions import Question
from attractor.record.templates import Templates

_LONGEST_PATCH = 30_000
_templates = Templates(__file__, quoted=quoted)


async def briefing(inquiry: Inquiry, name: str) -> str:
    work, lab, visit = inquiry.work, inquiry.lab, inquiry.visit
    match name.removeprefix("work."):
        case "issue":
            number = work.journal.params.get("number")
            told = [number and f"Its number is {number}.", quoted(work.request or "(none)")]
            return "\n\n".join(filter(None, [*told, visit.memory.value_of("internal.plan")]))
        case "remarks":
            return quoted(work.journal.params.get("remarks") or "(none)")
        case "so_far":
            again = not visit.path.endswith("#1")  # its conversation holds the definition already
            return _templates.render("so_far", definition=None if again else work.definition)
        case "criteria":
            return _templates.render("criteria", criteria=work.criteria)
        case "revisions":
            asked = (item for item in work.journal.proposals.values() if isinstance(item, Question))
            said = [one.answer for one in asked if one.answer and one.choose(one.answer) is one.freeform]
            return _templates.render("revisions", revisions=said)
        case "suite":
            return (await lab.suite()).example
        case "run":
            return (await lab.suite()).hint(await work.test_files())
        case "definition":
            definition = work.require_definition(visit.node.id)
            return quoted(f"{definition.title}\n\n{definition.text}")
        case "tests":
            return _cut(await work.store.patch(work.ground.base, await work.tests_tree()))
        case "change":
            beneath = await (work.tests_tree() if work.keeps_tests_apart else work.stack())
            return _cut(await work.store.patch(beneath, (await work.candidate(CHANGE))[0]))
    return visit.previous.notes


def _cut(patch: str) -> str:
    return (
        patch
        if len(patch) <= _LONGEST_PATCH
        else f"{patch[:_LONGEST_PATCH]}\n[Cut. `git diff HEAD` has it all.]"
    )
