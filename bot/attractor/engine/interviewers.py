"""Ready-made ways to answer a gate. Any function of a question will do as well."""

from collections import deque
from dataclasses import dataclass, field

from attractor.engine.nodes import Interviewer
from attractor.record.outcome import Outcome
from attractor.record.questions import Question


async def auto_approve(question: Question) -> str:
    """Takes the first choice."""
    return question.choices[0].key if question.choices else "auto-approved"


async def decline(question: Question) -> Outcome:
    """Fails the gate."""
    return Outcome.failure("Nobody was asked, because gates are set to fail.")


class Answers:
    """Gives these answers in turn. When they run out, the run waits."""

    def __init__(self, *answers: str) -> None:
        self._left = deque(answers)

    async def __call__(self, question: Question) -> str | None:
        return self._left.popleft() if self._left else None


@dataclass
class Recording:
    """Keeps each question with what another interviewer said to it."""

    inner: Interviewer
    heard: list[tuple[Question, str | Outcome | None]] = field(default_factory=list)

    async def __call__(self, question: Question) -> str | Outcome | None:
        answer = await self.inner(question)
        self.heard.append((question, answer))
        return answer
