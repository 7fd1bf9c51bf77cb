"""Human gates. The choices are the gate's edges."""

import asyncio
import time
from collections.abc import Iterator

from attractor.engine.nodes import NodeType, Visit
from attractor.graph import values
from attractor.graph.model import Edge
from attractor.record.events import QuestionAnswered, QuestionAsked
from attractor.record.outcome import Outcome, Status
from attractor.record.questions import Choice, Question, Waiting, split_label
from attractor.workspace.files import FileRefused

_MODE = values.one_of("choice", "freeform", "yes_no")
_MOST_TRIES = 20
_MOST_ATTACHMENTS = 20
_LONGEST_ATTACHMENT = 100_000
_YES_NO = (Choice(key="Y", label="Yes"), Choice(key="N", label="No", status=Status.FAIL))


async def _gate(visit: Visit) -> Outcome:
    run = visit.run
    question = run.journal.proposals.get(visit.path)
    if not isinstance(question, Question):
        question = _question(visit)
        run.journal.propose(visit.path, question)
    answer, timed_out = question.answer, False
    if answer is None:
        try:
            given = await _ask(visit, question)
        except TimeoutError:
            if question.default is None:
                raise Waiting(question) from None
            given, timed_out = question.default.key, True
        if isinstance(given, Outcome):
            return given
        answer = given
    choice = question.choose(answer)
    assert choice is not None, "an answer is checked before it is kept"
    run.emit(QuestionAnswered(question.model_copy(update={"answer": answer}), timed_out))
    free = choice is question.freeform
    return Outcome(
        status=choice.status,
        preferred_label=choice.label,
        suggested_next_ids=(choice.target,) if choice.target else (),
        notes=f"Nobody answered in time, so it took {choice}."
        if timed_out
        else ""
        if free
        else f"The answer was {choice}.",
        context_updates={
            "human.gate.selected": choice.key,
            "human.gate.label": choice.label,
            "human.gate.text": answer if free else "",
            "last_stage": visit.node.id,
            **({"last_response": answer} if free else {}),
        },
    )


async def _ask(visit: Visit, question: Question) -> str | Outcome:
    run = visit.run
    left = None if question.deadline is None else question.deadline - time.time()
    if left is not None and left <= 0:
        if question.default:
            raise TimeoutError
        left = None  # with nothing to fall back on, a late answer is still wanted
    run.emit(QuestionAsked(question))
    if run.interviewer:
        async with asyncio.timeout(left), run.asking:
            with run.journal.paused():
                for _ in range(_MOST_TRIES):
                    answer = await run.interviewer(question)
                    if answer is None:
                        break
                    if isinstance(answer, Outcome) or question.choose(answer):
                        return answer
    raise Waiting(question)


def _question(visit: Visit) -> Question:
    attributes = visit.node.attributes
    choices, freeform = _choices(
        visit.graph.outgoing[visit.node.id], attributes.read("mode", _MODE, "choice")
    )
    seconds = attributes.read("timeout", values.duration, 0.0)
    asked = Question(id=visit.path, text="", choices=choices)
    return Question(
        id=visit.path,
        text=visit.text("prompt") or visit.text("label") or visit.node.id,
        details="\n\n".join(filter(None, (visit.text("description"), *_attachments(visit)))),
        choices=choices,
        freeform=freeform,
        default=asked.choose(attributes.get("human.default_choice", "")),
        deadline=time.time() + seconds if seconds else None,
    )


def _choices(edges: list[Edge], mode: str) -> tuple[tuple[Choice, ...], Choice | None]:
    labelled = [edge for edge in edges if edge.attributes.get("label")]
    plain = [edge for edge in edges if not edge.condition]
    if mode == "freeform":
        if len(edges) == 1 or not labelled:
            return (), Choice(key="", label="")
        # Text that names no choice must not fall onto one, so it needs an edge of its own.
        spare = [edge for edge in edges if edge not in labelled and not edge.on_failure]
        target = spare[0].target if spare and not any(edge.condition for edge in spare) else ""
        return _offered(labelled), Choice(key="", label="", target=target) if spare else None
    offered = [edge for edge in edges if edge in labelled or edge in plain]
    if mode == "yes_no" or not offered or (len(offered) < len(edges) and not labelled):
        return _YES_NO, None
    return _offered(offered), None


def _offered(edges: list[Edge]) -> tuple[Choice, ...]:
    labels = [edge.attributes.get("label", "").strip() or edge.target for edge in edges]
    keys = [split_label(label)[0] or label[0].upper() for label in labels]
    if len({key.casefold() for key in keys}) < len(keys):
        written = [split_label(label)[0] for label in labels]
        numbers = (str(number) for number in range(1, 2 * len(keys) + 1) if str(number) not in written)
        keys = [key if key and written.count(key) == 1 else next(numbers) for key in written]
    return tuple(
        Choice(
            key=key,
            label=label,
            target=edge.target,
            status=Status.FAIL if edge.on_failure else Status.SUCCESS,
        )
        for key, label, edge in zip(keys, labels, edges, strict=True)
    )


def _attachments(visit: Visit) -> Iterator[str]:
    for attribute in ("attachments_inline", "attachments_ref"):
        for pattern in filter(None, map(str.strip, visit.text(attribute).split(","))):
            files = visit.workspace.files
            try:
                found = sorted(files.root.glob(files.relative(pattern)))[:_MOST_ATTACHMENTS]
                for name in (path.relative_to(files.root) for path in found if path.is_file()):
                    content = files.read(str(files.shown_as / name))[:_LONGEST_ATTACHMENT]
                    inline = attribute == "attachments_inline"
                    yield f"{name}:\n{content.decode(errors='replace')}" if inline else f"See {name}."
            except FileRefused as refusal:
                yield str(refusal)


GATE = NodeType(
    "wait.human",
    _gate,
    {"mode": _MODE}
    | dict.fromkeys(
        ("prompt", "description", "human.default_choice", "attachments_inline", "attachments_ref"), str
    ),
    evidence=True,
)
