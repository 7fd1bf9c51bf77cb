"""One conversation, a turn at a time."""

import asyncio
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self
from uuid import uuid4

from attractor.agent.delegate import delegating
from attractor.agent.ending import Ending
from attractor.agent.library import inputs, records
from attractor.agent.library.errors import closed, error, invalid, storing, unstored
from attractor.agent.library.options import effort
from attractor.agent.library.oversight import Oversight
from attractor.agent.library.records import SessionRecord, TextPart, TurnInput, TurnRecord, TurnResult
from attractor.agent.library.setup import Setup
from attractor.agent.library.store import Kept, record_of
from attractor.agent.library.turn import Course, Turn, result_of
from attractor.agent.library.workplace import shell_in
from attractor.agent.loop import Conclusion, Loop
from attractor.agent.profiles import Profile
from attractor.agent.task import Inbox, Task
from attractor.agent.tool import Desk
from attractor.llm.model import Endpoint
from attractor.record.transcript import Opening, Prompt, TurnBegun, TurnEnded


class Session:
    def __init__(
        self, setup: Setup, kept: Kept, endpoint: Endpoint, reasoning_effort: str, live: dict[str, "Session"]
    ) -> None:
        """It is among `live`, its agent's open sessions, until it is closed."""
        self._setup = setup
        self._kept = kept
        self._live = live
        self._inbox = Inbox()
        self._course: Course | None = None
        self._closed = False
        try:
            self._select(endpoint, reasoning_effort)
            self._scratch = Path(
                kept.hold.enter_context(TemporaryDirectory(prefix="attractor-", ignore_cleanup_errors=True))
            ).resolve()
        except BaseException:
            kept.hold.close()
            raise
        live[kept.id] = self

    @property
    def info(self) -> SessionRecord:
        self._check_open()
        assert self._kept.opening
        return record_of(
            self._kept.id, "durable" if self._kept.directory else "ephemeral", self._kept.opening
        )

    @property
    def history(self) -> list[TurnRecord]:
        self._check_open()
        return [TurnRecord(begun.id, inputs.of(begun), result_of(ended)) for begun, ended in self._kept.turns]

    async def run(self, input: TurnInput | str) -> TurnResult:
        course = self._start(input, watched=False)
        try:
            return await asyncio.shield(course.ended)
        except asyncio.CancelledError:
            await course.cancel()
            raise

    async def start_turn(self, input: TurnInput | str) -> Turn:
        return Turn(self._start(input, watched=True))

    def steer(self, text: str) -> None:
        """The model is told before its next reply, in this turn or else in the next."""
        self._inbox.steering.append(self._message(text))

    def follow_up(self, text: str) -> None:
        """The model is told when it has finished, and the turn goes on."""
        self._inbox.follow_ups.append(self._message(text))

    async def set_model(self, provider: str, model: str, reasoning_effort: str | None = None) -> None:
        self._check_idle()
        level = effort(reasoning_effort, self._effort)
        self._select(self._setup.models.select(provider, model), level)

    async def fork(self) -> "Session":
        self._check_idle()
        with storing():
            kept = self._setup.store.create(str(uuid4()), self.info.persistence, self._kept)
            return Session(self._setup, kept, self._endpoint, self._effort, self._live)

    async def close(self) -> None:
        self._closed = True
        try:
            if self._course:
                await self._course.cancel()
        finally:
            # If close is itself cancelled, the lock must outlast the turn.
            if not self._course:
                self._release()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def _select(self, endpoint: Endpoint, level: str) -> None:
        self._profile = profile = Profile.of(str(endpoint))
        self._briefing = self._setup.briefing(profile)
        self._tools = self._setup.toolset.offered(profile)
        self._system = self._briefing.system(profile, self._tools)
        self._endpoint, self._effort = endpoint, level
        names = tuple(tool.name for tool in self._tools)
        with storing():
            self._kept.reopen(
                Opening(version=1, system=self._system, tools=names, model=profile.model, effort=level)
            )

    def _start(self, given: TurnInput | str, watched: bool) -> Course:
        self._check_idle()
        setup, kept = self._setup, self._kept
        turn = inputs.checked(given, may_seed=not (kept.directory or kept.turns))
        level = effort(turn.reasoning_effort, self._effort)
        usual = self._endpoint
        endpoint = usual if turn.model is None else setup.models.select(None, turn.model, usual.provider)
        course = Course(records.TurnInfo(kept.id, str(uuid4())), turn.budget, watched)
        begun = inputs.stored(course.info.turn_id, turn)
        with storing():
            kept.conversation.write(begun)
        kept.conversation.recall(inputs.seed_of(turn))
        task = Task(
            self._system,
            [Prompt(text=text) for text in inputs.texts_of(turn.content)],
            self._tools,
            setup.models.for_turn(endpoint, course.budget, course.hear),
            self._profile if endpoint == usual else Profile.of(str(endpoint)),
            effort=level,
            overseer=Oversight(setup.policy, {tool.name for tool in self._tools}, course.emit),
            result_bytes=setup.policy.result_bytes,
            inbox=self._inbox,
            emit=course.hear,
            on_text=course.tell,
            tracer=setup.tracer,
        )
        selection = records.Selection(endpoint.provider, endpoint.name)
        course.emit(
            "turn_started", records.TurnStarted("resumed" if kept.turns else "fresh", selection, level)
        )
        course.begin(lambda: self._work(course, task), lambda ended: self._commit(begun, ended))
        self._course = course
        return course

    async def _work(self, course: Course, task: Task) -> Conclusion:
        kept, turn_id = self._kept, course.info.turn_id
        task = delegating(
            task, self._briefing, lambda name, opening: kept.aside(f"{turn_id}-{name}", opening)
        )
        # A shell for each turn, so that it sees the user's commits, and they get the agent's.
        async with shell_in(self._setup.workspace) as shell:
            shell = replace(shell, scratch=self._scratch)  # noqa: PLW2901
            desk = Desk(shell, None, turn_id, task.profile.command_seconds, kept.conversation.secrets)
            return await course.bounded(Loop(task, Ending(), kept.conversation, desk).work())

    def _commit(self, begun: TurnBegun, ended: TurnEnded) -> None:
        self._course = None
        if ended.state != "success":
            self._inbox = Inbox()  # what was said to that turn must not surprise the next
        try:
            self._kept.conversation.write(ended)
            self._kept.conversation.sync()
            self._kept.turns.append((begun, ended))
        finally:
            if self._closed:
                self._release()

    def _release(self) -> None:
        self._kept.hold.close()
        if self._live.get(self._kept.id) is self:
            del self._live[self._kept.id]

    def _message(self, text: str) -> str:
        self._check_open()
        if not (isinstance(text, str) and text.strip()):
            raise invalid("text", "is empty", "Give the message as a string.")
        return inputs.texts_of([TextPart(text)])[0]

    def _check_open(self) -> None:
        if self._closed:
            raise closed("session")

    def _check_idle(self) -> None:
        self._check_open()
        self._setup.check_loop()
        if failure := self._kept.conversation.failure:
            raise unstored(failure)
        if self._course:
            raise error("busy", "A turn is running.", "Wait for it, steer it, or cancel it.", retryable=True)
