"""A model that gives the replies of an earlier run."""

import re
from collections import deque
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import NoReturn

from attractor.llm.errors import ContextFull
from attractor.llm.model import Request
from attractor.record.faults import Fault
from attractor.record.transcript import (
    FILE_NAME,
    Dropped,
    Message,
    Opening,
    Prompt,
    Reply,
    ToolCall,
    ToolResult,
    read_conversations,
)

Untold = deque[tuple[Opening, list[Message]]]
"""The conversations of one step, or of one delegate, that have not been begun."""

_BY_CHANCE = re.compile(r"/tmp/[\w.-]*\w|\b[0-9a-f]{7,40}\b")


@dataclass
class _Telling:
    left: deque[Message]
    last: Reply | None = None
    renamed: dict[str, str] = field(default_factory=dict)
    """Temporary files and commits get other names each time, and later calls refer to them."""

    def upcoming(self, request: Request) -> Reply | Dropped | None:
        latest = takewhile(lambda message: not isinstance(message, Reply), reversed(request.messages))
        results = {one.call_id: one.text for one in latest if isinstance(one, ToolResult)}
        while self.left:
            if isinstance(first := self.left[0], Reply):
                return self._with_new_names(first)
            if isinstance(first, ToolResult):
                old, new = (_BY_CHANCE.findall(text) for text in (first.text, results.get(first.call_id, "")))
                if len(old) == len(new):
                    self.renamed |= {was: now for was, now in zip(old, new, strict=True) if was != now}
            elif first.dropped:
                return first.dropped
            self.left.popleft()
        return None

    def _with_new_names(self, reply: Reply) -> Reply:
        def named(call: ToolCall) -> ToolCall:
            arguments = _BY_CHANCE.sub(lambda found: self.renamed.get(found[0], found[0]), call.arguments)
            return call.model_copy(update={"arguments": arguments})

        return reply.model_copy(update={"calls": tuple(map(named, reply.calls))})

    def goes_on_in(self, request: Request) -> bool:
        latest = request.messages[-1]
        if self.last is None or (isinstance(latest, Prompt) and latest.dropped):
            return True
        return any(message is self.last for message in reversed(request.messages))


class Replay:
    """A reply keeps its usage, since compaction turns on that. Nothing is charged for it."""

    def __init__(self, steps: Path) -> None:
        """`steps` is laid out like that directory of a run: one transcript under each step's path."""
        self._steps = steps
        self._untold: dict[Path, Untold] = {}
        self._telling: dict[Path, _Telling] = {}

    async def close(self) -> None:
        """It holds nothing open."""

    async def reply(self, request: Request) -> Reply:
        file = self._steps / request.step / request.delegate / FILE_NAME
        telling = self._telling_of(file, request)
        upcoming = telling.upcoming(request)
        if isinstance(upcoming, Dropped):
            telling.left.popleft()
            if not request.aside:
                raise ContextFull("as in the recorded run")
            return Reply(text=upcoming.summary)
        if request.aside:
            return Reply()
        if upcoming is None:
            del self._telling[file]
            await self.run_out(request, self._untold[file])
        await self.before(request, upcoming)
        telling.left.popleft()
        telling.last = upcoming
        return upcoming

    async def before(self, request: Request, reply: Reply) -> None:
        """May hold a reply back."""

    async def run_out(self, request: Request, untold: Untold) -> NoReturn:
        raise Fault(f"{request.step} has no recorded reply left. Run it with a model instead.")

    def _telling_of(self, file: Path, request: Request) -> _Telling:
        """Each try of a step gets the next of its conversations."""
        if file not in self._untold:
            self._untold[file] = deque(read_conversations(file))
        if file not in self._telling or not self._telling[file].goes_on_in(request):
            messages = self._untold[file].popleft()[1] if self._untold[file] else []
            self._telling[file] = _Telling(deque(messages))
        return self._telling[file]
