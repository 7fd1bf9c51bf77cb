"""What `learn` keeps between runs, in a ref of its own."""

from collections.abc import Iterable, Sequence
from typing import Literal, Self

from pydantic import ValidationError

from attractor.checks.playbook.document import Lesson, Playbook
from attractor.checks.playbook.signals import Declined, Signal, Signals
from attractor.record.faults import Fault
from attractor.record.stored import Stored

REF, FILE = "refs/attractor/learn", "memory.json"
MOST_SHOWN = 50
_MOST_WEIGHED = 10_000
_MOST_DECLINED = 100


class Remembered(Stored):
    version: Literal[1]
    weighed: tuple[str, ...] = ()
    """The ids of signals, oldest first."""
    pending: tuple[Declined, ...] = ()
    """What the branch proposes, and so what closing its pull request would decline."""
    declined: tuple[Declined, ...] = ()
    settled: int = 0
    """The last of its pull requests whose ending has been taken in."""
    reasons: dict[str, str] = {}
    """Why the branch retires a lesson, by its id."""
    score: str = ""
    """How the branch fared on the cases."""

    @classmethod
    def parse(cls, content: bytes | None) -> "Remembered":
        try:
            return cls.model_validate_json(content) if content else cls(version=1)
        except ValidationError:
            raise Fault(f"{REF} is damaged, or a later release wrote it. Upgrade, or delete it.") from None

    def to_show(self, signals: Sequence[Signal]) -> Signals:
        """The new ones first. Those weighed before fill the room left, since several weak ones can add up."""
        weighed = set(self.weighed)
        marked = [signal.model_copy(update={"new": signal.id not in weighed}) for signal in signals]
        marked.sort(key=lambda signal: (not signal.new, not signal.said))
        return Signals(version=1, signals=tuple(marked[:MOST_SHOWN]), declined=self.declined)

    def having_weighed(self, shown: Signals) -> Self:
        new = (signal.id for signal in shown.signals if signal.new)
        return self.model_copy(update={"weighed": (*self.weighed, *new)[-_MOST_WEIGHED:]})

    def proposing(self, base: Playbook, revised: Playbook) -> Self:
        pending = (*_changes("add", base.lacks(revised)), *_changes("retire", revised.lacks(base)))
        return self.model_copy(update={"pending": pending})

    def after_pull(self, number: int, now: Playbook) -> Self:
        """Whatever it proposed and the playbook doesn't show is declined, be it closed or merged in part."""
        present = {(lesson.scope, lesson.text) for lesson in now.lessons}
        undone = [one for one in self.pending if ((one.scope, one.text) in present) != (one.change == "add")]
        declined = tuple(dict.fromkeys((*self.declined, *undone)))[-_MOST_DECLINED:]
        cleared: dict[str, object] = {"pending": (), "reasons": {}, "score": ""}
        return self.model_copy(update={"declined": declined, "settled": number, **cleared})


def _changes(change: Literal["add", "retire"], lessons: Iterable[Lesson]) -> list[Declined]:
    return [Declined(change=change, scope=lesson.scope, text=lesson.text) for lesson in lessons]
