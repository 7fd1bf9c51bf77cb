"""Brings a lesson to a step that doesn't know its paths in advance, when it first touches one of them."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from contextvars import ContextVar
from itertools import islice

from attractor.agent.hooks import Overseer, Run
from attractor.agent.tool import Answer, Desk, Failed
from attractor.checks.playbook.lessons import Lessons, Telling
from attractor.record.transcript import ToolCall
from attractor.workspace.files import FileRefused

_WORD = re.compile(r"[\w@+./-]+")
_PATCHED = re.compile(r"^\*\*\* (?:\w+ File|Move to): (.+)", re.MULTILINE)
_EDITS = ("write_file", "edit_file", "apply_patch")
_MOST_PATHS = 500
_delegates: ContextVar[Telling | None] = ContextVar("delegates", default=None)
"""A delegate has a conversation of its own. Each call runs in its own task, so this stays within that one."""


class Reminding:
    """Lessons follow a tool's result, so the prefix that the provider has cached stays as it is."""

    def __init__(self, inner: Overseer, lessons: Lessons, earlier: Collection[str]) -> None:
        self._inner = inner
        self._lessons = lessons
        self._own = lessons.telling(earlier)
        self._globs = {glob for lesson in lessons.all for glob in lesson.scope}

    @property
    def ordered(self) -> bool:
        return self._inner.ordered

    def opening(self, task: str) -> str:
        """The lessons for everywhere, and for the paths that the task names."""
        return self._own.tell(self._lessons.applying(_paths_in(task, self._globs)))

    async def around(self, call: ToolCall, desk: Desk, run: Run) -> Answer:
        telling = _delegates.get() or self._own
        if call.name == "delegate":
            _delegates.set(self._lessons.telling())
        answer = await self._inner.around(call, desk, run)
        if not isinstance(answer, str):
            return answer
        inside, edits = [], call.name in _EDITS
        for path in _touched(call, {glob.strip("/") for glob in self._globs}):
            with suppress(FileRefused):
                inside.append(desk.files.relative(path))
        if not (text := telling.tell(self._lessons.applying(inside), after_edit=edits)):
            return answer
        # A verdict in the same reply as the edit was given without the lesson, and so must be given again.
        return (Failed if edits else type(answer))(f"{answer}\n\n{text}")


def _touched(call: ToolCall, names: Collection[str]) -> list[str]:
    with suppress(ValueError, RecursionError):
        match call.name, json.loads(call.arguments):
            case "bash", {"command": str(command)}:
                return _paths_in(command, names)
            case "apply_patch", dict(arguments):
                return [path.strip() for text in arguments.values() for path in _PATCHED.findall(str(text))]
            case _, {"path": str(path)} | {"file_path": str(path)}:
                return [path]
    return []


def _paths_in(text: str, names: Collection[str]) -> list[str]:
    """A plain word, such as Makefile, is a path only if it is among the `names`."""
    words = dict.fromkeys(word.rstrip(".").removeprefix("./") for word in _WORD.findall(text))
    return list(islice((word for word in words if "/" in word or "." in word or word in names), _MOST_PATHS))
