"""The tool loop: ask the model, run the calls that it makes, and repeat until it is done."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from attractor.agent.hooks import Hooks
from attractor.agent.tool import AnyTool, Desk, Failed, ToolError
from attractor.agent.verdict import status_left
from attractor.llm.errors import ContextFull
from attractor.llm.model import Model, Request
from attractor.record.events import Listener, ModelReplied, ToolCalled
from attractor.record.outcome import NO_VERDICT, SUCCESS, Outcome, Status
from attractor.record.questions import normal_label
from attractor.record.status_file import Coined, verdict_in
from attractor.record.transcript import Opening, Prompt, Reply, ToolCall, ToolResult, Transcript

_LAST_TURN = (
    "This step has reached its limit, and your next reply is your last. Make any reports that you are sure "
    "of, then call report_outcome: with success if the task is done, or else with partial_success and "
    "notes that say what is left."
)
_CUT_OFF = (
    "Your reply was cut off at the output limit, and none of its calls were run. Go on in smaller steps."
)
_EMPTY = "Your reply was empty. Do the task, then call report_outcome."
_VERDICT = (
    "Text alone can't end this step, and reports nothing. If work remains, go on with it. When it is done, "
    "call report_outcome."
)
_STATUS = "That is no status that this step knows. Call report_outcome with success, partial_success or fail."
_PLAINLY_GOOD = ("approved", "complete", "completed", "done", "ok", "pass", "passed")
_CLAIM = re.compile(r"[\d`/{<]|\w[_.]\w")
"""Text that points at code, or that spells out a tool call."""


@dataclass(frozen=True)
class Task:
    system: str
    prompts: Sequence[Prompt]
    tools: Sequence[AnyTool]
    max_turns: int
    effort: str = ""
    verdict: Literal["optional", "asked", "required"] = "optional"
    """Whether prose may end the work: at once, after one reminder, or never."""
    labels: Collection[str] | None = None
    """If given, the only words of the model's own that count as a success."""
    must_wrap_up: Callable[[], bool] = lambda: False
    hooks: Hooks = field(default_factory=Hooks)
    model: str = ""
    """Its name, for the transcript."""
    continues: str = ""
    """The path of the step whose conversation this one goes on with."""


@dataclass(frozen=True)
class Conclusion:
    outcome: Outcome
    text: str
    """What the model said at the end."""
    context_full: bool = False


class Agent:
    def __init__(self, task: Task, model: Model, desk: Desk, emit: Listener) -> None:
        self._task = task
        self._model = model
        self._desk = desk
        self._emit = emit
        self._tools = {tool.name: tool for tool in task.tools}
        self._reminded: set[str] = set()
        self._used_tools = False
        self._said: list[str] = []
        self._verdict = task.verdict
        opening = Opening(
            version=1,
            system=task.system,
            tools=tuple(self._tools),
            model=task.model,
            continues=task.continues,
        )
        self._transcript = Transcript(desk.journal, desk.step, opening)

    async def work(self) -> Conclusion:
        task, text = self._task, ""
        for prompt in task.prompts:
            self._transcript.add(prompt)
        for turn in range(1, task.max_turns + 1):
            last = turn > 1 and (turn == task.max_turns or task.must_wrap_up())
            if last:
                self._transcript.add(Prompt(text=_LAST_TURN))
            try:
                reply = await self._ask()
            except ContextFull as cause:
                reason = f"The conversation outgrew the model's context ({cause}). Use a larger model."
                return Conclusion(Outcome.failure(reason), text, context_full=True)
            text = reply.text or text
            if outcome := await self._react(reply, last):
                # What it said before a reminder is still its answer.
                return Conclusion(
                    outcome, "\n\n".join(dict.fromkeys(filter(None, (*self._said, text.strip()))))
                )
            if last:
                break
        # A step that must give a verdict has not passed by running out of turns.
        status = Status.FAIL if self._verdict == "required" else Status.PARTIAL_SUCCESS
        limit = (
            "share of the budget"
            if task.must_wrap_up()
            else f"limit of {task.max_turns} turns (max_agent_turns)"
        )
        return Conclusion(Outcome(status=status, notes=f"It reached its {limit}."), text)

    async def _ask(self) -> Reply:
        task = self._task
        specs = [tool.spec for tool in task.tools]
        reply = await self._model.reply(
            Request(self._desk.step, task.system, self._transcript.messages, specs, task.effort)
        )
        self._transcript.add(reply)
        self._emit(ModelReplied(self._desk.step, reply.usage))
        return reply

    async def _react(self, reply: Reply, last: bool) -> Outcome | None:
        """Gives the outcome if the reply ends the work."""
        if reply.stop == "refusal":
            return Outcome.failure("The model refused the task.")
        if reply.stop == "length":
            for call in reply.calls:
                self._transcript.add(ToolResult(call_id=call.id, text="Not run.", error=True))
            return self._remind(_CUT_OFF, Outcome.failure("The model's replies kept being cut off."))
        if reply.calls:
            return await self._run(reply.calls)
        return self._without_calls(reply.text.strip(), last)

    def _without_calls(self, text: str, last: bool) -> Outcome | None:
        verdict = self._verdict
        self._said.append(text)
        if verdict != "asked" and (given := status_left(self._desk.shell) or verdict_in(text)):
            return self._meant(given)
        # Some models end in silence after their last tool call.
        if not text and (verdict != "optional" or not self._used_tools):
            return self._remind(_EMPTY, Outcome.failure("The model's replies were empty."))
        if verdict == "required":
            return self._remind(_VERDICT, NO_VERDICT)
        if last:
            return None
        if verdict == "optional":
            return SUCCESS
        unreported = not self._used_tools and any(map(_CLAIM.search, self._said))
        failure = Outcome.failure("The model wrote its results as text. Check that it can call tools.")
        return self._remind(_VERDICT, failure if unreported else SUCCESS)

    def _remind(self, reminder: str, second_time: Outcome) -> Outcome | None:
        if reminder in self._reminded:
            return second_time
        self._reminded.add(reminder)
        self._transcript.add(Prompt(text=reminder))
        return None

    async def _run(self, calls: Sequence[ToolCall]) -> Outcome | None:
        answers = [await self._answer(call) for call in calls]
        self._used_tools = not any(isinstance(answer, ToolError) for answer in answers)
        mistaken = any(isinstance(answer, ToolError | Failed) for answer in answers)
        verdict = None
        for call, answer in zip(calls, answers, strict=True):
            if call.name == "report_outcome" and self._verdict == "optional":
                self._verdict = "required"  # if this one doesn't count, prose must not make a success of it
            if isinstance(answer, Outcome):
                # The model gave this verdict without knowing that another of its calls would fail.
                verdict = None if mistaken else answer
                text = (
                    "Not recorded, because another call failed. Look at it, then report again."
                    if mistaken
                    else "Recorded."
                )
            else:
                text = str(answer)
            error = isinstance(answer, ToolError)
            self._transcript.add(ToolResult(call_id=call.id, text=text, error=error))
            self._emit(ToolCalled(self._desk.step, call.name, error))
        return verdict and self._meant(verdict)

    def _meant(self, verdict: Outcome) -> Outcome | None:
        """A word such as "blocked" must not meet a goal gate, unless the graph has given it a meaning."""
        labels = self._task.labels
        if labels is None or not isinstance(verdict, Coined):
            return verdict
        if normal_label(verdict.preferred_label) in {*map(normal_label, labels), *_PLAINLY_GOOD}:
            return verdict
        return self._remind(_STATUS, NO_VERDICT)

    async def _answer(self, call: ToolCall) -> str | Outcome | ToolError:
        if call.name not in self._tools:
            return ToolError(f"There is no tool {call.name}. The tools are {', '.join(self._tools)}.")
        # A hook can't keep a step from ending.
        hooks = Hooks() if call.name == "report_outcome" else self._task.hooks
        answer: str | Outcome | ToolError
        try:
            await hooks.before(call, self._desk)
        except ToolError as refusal:
            return refusal
        try:
            answer = await self._tools[call.name].call(call.arguments, self._desk)
        except ToolError as error:
            answer = error
        await hooks.after(call, self._desk, str(answer), isinstance(answer, ToolError))
        return answer
