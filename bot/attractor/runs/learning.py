"""The inputs of `learn`."""

from dataclasses import replace

from attractor.checks.playbook.document import Playbook
from attractor.checks.playbook.signals import PARAM, Signals
from attractor.checks.subject import Subject
from attractor.record.faults import Fault
from attractor.record.playbook import Revision
from attractor.record.result import Result
from attractor.runs.plan import Plan
from attractor.runs.trusted import named_commit
from attractor.workspace.diff import Change
from attractor.workspace.repository import Repository

PIPELINE = "learn"


async def learning(plan: Plan) -> Plan:
    """It reads the commit that the settings come from, and revises the param `playbook` or that one's."""
    repository = await Repository.open(plan.cwd, plan.environment)
    head = await named_commit(repository, plan.trusted.commit or "HEAD")
    params = {"playbook": plan.trusted.playbook, **plan.params, "base": head, "head": head}
    if PARAM in params:
        Signals.parse(params[PARAM], f'The param "{PARAM}"')
    if complaints := [*plan.trusted.playbook_trouble, *Playbook.parse(params["playbook"]).complaints()]:
        raise Fault("\n".join(["The playbook must be put right before it is revised.", *complaints[:10]]))
    subject = Subject((repository, await Change.between(repository, head, head)))
    choices = plan.choices.model_copy(update={"review": True})
    return replace(plan, params=params, choices=choices, subject=subject)


def revision_of(result: Result) -> Revision:
    """Raises a fault unless code has checked it."""
    revision = Revision.among(result.proposals)
    if result.state == "finished" and revision and revision.checked:
        return revision
    cause = " ".join(stage.notes for stage in result.unfinished) or result.reason
    raise result.fault or Fault(cause or 'The pipeline must end with a node of type="playbook.check".')
