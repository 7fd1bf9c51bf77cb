"""Notices a model that goes round in circles."""

from collections import deque
from collections.abc import Iterable

from attractor.record.transcript import ToolCall

_WINDOW = 10
_PERIODS = (1, 2, 3)


class Repetition:
    def __init__(self) -> None:
        self._recent: deque[int] = deque(maxlen=_WINDOW)

    def shown_by(self, calls: Iterable[ToolCall]) -> bool:
        """Whether these calls complete a window in which up to three calls cycle. If so, it starts afresh."""
        self._recent.extend(hash((call.name, call.arguments)) for call in calls)
        recent = list(self._recent)
        if len(recent) < _WINDOW or all(recent[period:] != recent[:-period] for period in _PERIODS):
            return False
        self._recent.clear()
        return True
