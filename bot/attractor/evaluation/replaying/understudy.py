"""Plays the parts that the recorded run had from outside: models, people, the web and the budget."""

import asyncio
import json
import re
from collections import defaultdict, deque
from contextlib import suppress
from typing import Any, NoReturn

from attractor.agent.tool import AnyTool, Desk, ToolError, schema_tool
from attractor.engine.nodes import Visit
from attractor.evaluation.recorded import Recorded
from attractor.evaluation.replaying.pace import Pace
from attractor.evaluation.tools import built_in
from attractor.llm.errors import ContextFull
from attractor.llm.model import Model, Request
from attractor.llm.providers import NoKey
from attractor.llm.replay import Replay, Untold
from attractor.record.budget import Budget, Caps
from attractor.record.entries import Resumed, Spent
from attractor.record.faults import Fault, Outage
from attractor.record.journal import Journal
from attractor.record.outcome import Outcome, Status
from attractor.record.questions import Question
from attractor.record.transcript import Prompt, Reply, ToolResult
from attractor.record.usage import Usage

_ONLINE = ("web_fetch", "web_search")
_SETBACK = re.compile(r"^An earlier attempt at this step did not count\. (.*)\Z", re.MULTILINE | re.DOTALL)
_TOO_LONG = re.compile(r"outgrew the model's context \((.*)\)", re.DOTALL)
_TIMED_OUT = "It timed out after"
_GRACE_SECONDS = 5


class Understudy(Replay):
    def __init__(self, recorded: Recorded) -> None:
        super().__init__(recorded.directory / "steps")
        self.pace = Pace(recorded)
        self._recorded = recorded

    def model_for(self, visit: Visit) -> tuple[str, Model]:
        """The name decides the tools, the system prompt and the context window."""
        talk, step = self._recorded.last_talk(visit.path), self._recorded.steps.get(visit.path)
        if talk is None and step and step.outcome.status is Status.SKIPPED:
            raise NoKey(f"{visit.path} was skipped in the recorded run.")
        if model := self._recorded.model_by_path.get(visit.path):
            visit.run.budget.charge(visit.path, model, Usage())  # a review counts the models that agree
        return (talk and talk.opening.model) or "replay", self

    async def before(self, request: Request, reply: Reply) -> None:
        await self.pace.turn_of(request.step, reply.usage)

    async def run_out(self, request: Request, untold: Untold) -> NoReturn:
        """Ends the conversation as the recorded one was ended, which only what came next can tell."""
        step = self._recorded.steps.get(request.step) if self.pace.is_settled(request.step) else None
        notes = step.outcome.notes if step else ""
        if untold and not request.delegate:
            prompts = (one.text for one in untold[0][1] if isinstance(one, Prompt))
            if setback := next(filter(None, map(_SETBACK.search, prompts)), None):
                raise Outage(setback[1])
        if step and notes.startswith(_TIMED_OUT):
            await asyncio.sleep(step.seconds + _GRACE_SECONDS)
        if too_long := _TOO_LONG.search(notes):
            raise ContextFull(too_long[1])
        if step and untold:
            raise ContextFull("as in the recorded run")
        await self.pace.end_of_sitting(request.step)
        raise Fault(f"The recorded run has no further reply for {request.step}.")

    async def answer(self, question: Question) -> str | Outcome | None:
        if not self.pace.is_settled(question.id):
            return None
        outcome = self._recorded.steps[question.id].outcome
        said = outcome.context_updates
        if not (said.get("human.gate.label") or said.get("human.gate.text")) or "in time" in outcome.notes:
            return outcome  # nobody gave this answer
        answers = (str(said.get(f"human.gate.{name}") or "") for name in ("text", "label", "selected"))
        return next(filter(question.choose, answers), None)

    def budget(self, caps: Caps, journal: Journal, began: float | None) -> Budget:
        return _AsRecorded(caps, journal, self._recorded, self.pace)

    def tools(self) -> list[AnyTool]:
        """The web's, and those that a program had added. Each gives what it gave then."""
        recorded = self._recorded
        talks = [talk for step in recorded.paid for tries in recorded.talks(step).values() for talk in tries]
        names = {*_ONLINE, *(name for talk in talks for name in talk.opening.tools if not built_in(name))}
        results: defaultdict[tuple[str, str, str], deque[ToolResult]] = defaultdict(deque)
        for talk in talks:
            for _, call, result in talk.calls():
                if call.name in names:
                    with suppress(ValueError):
                        results[talk.step, call.name, repr(json.loads(call.arguments or "{}"))].append(result)

        def tool(name: str) -> AnyTool:
            async def recall(arguments: dict[str, Any], desk: Desk) -> str:
                if not (left := results[desk.step, name, repr(arguments)]):
                    raise ToolError("The recorded run has no result for this call.")
                if (result := left.popleft()).error:
                    raise ToolError(result.text)
                return result.text

            return schema_tool(name, "", {}, recall, "read")

        return list(map(tool, sorted(names)))


class _AsRecorded(Budget):
    """Steps wrap up, and reviews stop reading, by the share that is used. A replay itself uses none."""

    def __init__(self, caps: Caps, journal: Journal, recorded: Recorded, pace: Pace) -> None:
        super().__init__(caps, journal)
        self._pace = pace
        self._shares = [0.0]
        spent, since, now = Usage(), 0.0, 0.0
        for entry in recorded.entries:
            now = getattr(entry, "at", now)
            if isinstance(entry, Spent):
                spent += entry.usage
            elif isinstance(entry, Resumed) and entry.fresh_budget:
                spent, since = Usage(), now
            self._shares.append(max(self._share(spent), (now - since) / (caps.minutes * 60)))

    @property
    def used(self) -> float:
        return self._shares[self._pace.position]
