"""A gate's question, for someone who answers now or later."""

import shlex
import time
from collections.abc import Iterator

from attractor.record.questions import Question
from attractor.views import figures
from attractor.views.lines import Line, Span, aligned, indented, one_line


def to_answer_now(question: Question) -> Iterator[Line]:
    yield from _opening(question)
    for choice in question.choices:
        yield [f"  {one_line(str(choice))}"]
    if question.freeform:
        yield [Span(f"  {'Or answer' if question.choices else 'Answer'} in your own words.", "dim")]
    yield from _deadline(question)


def to_answer_later(question: Question, resume: str, among_others: bool) -> Iterator[Line]:
    yield from _opening(question)
    command = f"{resume} --gate {shlex.quote(question.id)}" if among_others else resume
    answers = [(one_line(str(choice)), shlex.quote(choice.key)) for choice in question.choices]
    if question.freeform:
        answers.append(("Any text", "'YOUR ANSWER'"))
    yield from aligned(
        [[Span(f"  {label}"), Span(f"{command} --answer {answer}", "cyan")] for label, answer in answers]
    )
    yield from _deadline(question)


def _opening(question: Question) -> Iterator[Line]:
    yield []
    yield [Span(question.text, "bold")]
    if question.details:
        yield [indented(question.details), "\n"]


def _deadline(question: Question) -> Iterator[Line]:
    if question.deadline and question.default:
        left = question.deadline - time.time()
        when = f"With no answer in {figures.duration(left)}" if left > 0 else "The time is up. With no answer"
        yield [Span(f"  {when}, it takes {question.default}.", "dim")]
