"""Goes on with a run from its checkpoint."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path

from attractor.record.checkpoint import now
from attractor.record.entries import Resumed
from attractor.record.faults import Fault
from attractor.record.journal import Journal
from attractor.record.paths import node_of
from attractor.record.questions import Question
from attractor.record.result import Result
from attractor.runs.directory import follow
from attractor.runs.launch import launch
from attractor.runs.pipelines import Pipeline
from attractor.runs.plan import Plan
from attractor.runs.preflight import Cleared
from attractor.runs.review import reviewing_branch
from attractor.runs.sources import Folder, Shelf, Source
from attractor.runs.trusted import Trusted


def refuse_if_over(journal: Journal) -> None:
    if journal.ended and journal.ended.halted == "cancelled":
        raise Fault(f"The run in {journal.directory} was cancelled. To do it again, start a new run.")
    if journal.ended and journal.ended.state in ("finished", "failed"):
        raise Fault(
            f"The run in {journal.directory} is already finished, with {journal.ended.status}. "
            "To do it again, start a new run."
        )


def working_directory(journal: Journal, given: Path | None) -> Path:
    if found := given or follow(journal.begun.pointers.get("cwd"), journal.directory):
        return found
    raise Fault(
        f"The run in {journal.directory} has lost track of its working directory. Name it with --cwd."
    )


def source_of(journal: Journal, cwd: Path, trusted: Trusted) -> Source | None:
    """Where child graphs that have not been entered yet are read. With none, their pinned texts are used."""
    if "source" not in journal.begun.pointers:
        return Shelf(trusted.files)
    directory = follow(journal.begun.pointers["source"], journal.directory)
    return Folder.around(directory, cwd) if directory else None


def merged_params(journal: Journal, given: Mapping[str, str]) -> dict[str, str]:
    for name, value in given.items():
        if journal.params.get(name, value) != value:
            raise Fault(
                f'The param "{name}" was set when the run began, and its steps rely on that. Leave it out.'
            )
    return {**given, **journal.params}


async def go_on(
    plan: Plan, journal: Journal, same_as: Pipeline | None, answer: str | None, gate: str | None
) -> Result:
    """The caller holds the run's lock."""
    for pipeline in filter(None, (plan.pipeline, same_as)):
        if pipeline.fingerprint(plan.secrets) != journal.begun.fingerprint:
            raise Fault(
                f"The checkpoint in {plan.directory} is foreign to {pipeline.file}: it was made with another "
                "graph. Use that graph, or start a new run."
            )
    if gate and answer is None:
        raise Fault("--gate says which gate an answer is for. Add --answer.")
    answered = None if answer is None else _answered(journal, answer, gate)
    if plan.choices.review and not plan.subject.reviewed:
        plan = await reviewing_branch(plan)

    def reopen(cleared: Cleared, stack: AsyncExitStack) -> Journal:
        opened = journal.reopened(plan.secrets)
        added = {name: value for name, value in plan.params.items() if name not in opened.params}
        spent = opened.ended is not None and opened.ended.out_of_budget
        opened.append(
            Resumed(time=now(), params=added, choices=plan.choices, fresh_budget=spent, at=opened.seconds)
        )
        if answered:
            opened.propose(answered.id, answered)
        return opened

    return await launch(plan, reopen)


def _answered(journal: Journal, answer: str, gate: str | None) -> Question:
    open_questions = Result.of(journal).questions
    listed = "; ".join(f'{question.id} ("{question.text}")' for question in open_questions)
    if not open_questions:
        raise Fault(f"The run in {journal.directory} is not waiting at a gate. Resume it without --answer.")
    meant = [question for question in open_questions if gate in (None, question.id, node_of(question.id))]
    if len(meant) != 1:
        cause = "Several gates are open" if meant else f'No open gate is named "{gate}"'
        raise Fault(f"{cause}. Name one with --gate: {listed}.")
    if meant[0].choose(answer) is None:
        raise Fault(f'"{answer}" is no answer to "{meant[0].text}". Give one of: {meant[0].options}.')
    return meant[0].model_copy(update={"answer": answer})
