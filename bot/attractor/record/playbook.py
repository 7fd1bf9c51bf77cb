"""What `learn` proposes."""

from collections.abc import Iterable
from typing import Literal

from attractor.record.stored import Stored, Tagged


class Amendment(Stored):
    """Adds a lesson, retires some, or puts one in the place of others."""

    scope: tuple[str, ...] = ()
    text: str = ""
    replaces: tuple[str, ...] = ()
    """The ids of the lessons that go."""
    signals: tuple[str, ...] = ()
    reason: str = ""


class Revision(Tagged):
    kind: Literal["revision"] = "revision"
    id: str = "revision"
    text: str
    """The whole playbook, with the amendments made."""
    amendments: tuple[Amendment, ...] = ()
    checked: bool = False

    @classmethod
    def among(cls, proposals: Iterable[object]) -> "Revision | None":
        return next((one for one in proposals if isinstance(one, cls)), None)
