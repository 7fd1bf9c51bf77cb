"""An agent is a model, tools and authority over them. Any number of sessions run through it."""

import asyncio
from contextlib import AsyncExitStack
from typing import Self
from uuid import uuid4

from attractor.agent.library.errors import closed, invalid, storing
from attractor.agent.library.options import AgentOptions, effort
from attractor.agent.library.records import SessionOptions, SessionRecord
from attractor.agent.library.session import Session
from attractor.agent.library.setup import Setup
from attractor.agent.library.store import already_exists


async def create_agent(options: AgentOptions, *, sandbox: bool = True) -> "Agent":
    """Gives an agent that is ready, or raises AgentError. `sandbox=False` lets commands run unconfined."""
    async with AsyncExitStack() as stack:
        return Agent(await Setup.open(options, sandbox, stack))


class Agent:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._live: dict[str, Session] = {}
        self._closing: asyncio.Task[None] | None = None

    async def create_session(self, options: SessionOptions | None = None) -> Session:
        setup, options = self._open(), SessionOptions() if options is None else options
        if not isinstance(options, SessionOptions):
            raise invalid("options", f"is a {type(options).__name__}", "Pass SessionOptions(...).")
        if options.persistence not in ("durable", "ephemeral"):
            raise invalid("persistence", f"is {options.persistence!r}", 'Give "durable" or "ephemeral".')
        level, endpoint = effort(options.reasoning_effort, setup.effort), setup.endpoint
        if options.model is not None:
            endpoint = setup.models.select(None, options.model, endpoint.provider)
        session_id = str(uuid4()) if options.session_id is None else options.session_id
        if str(session_id) in self._live:
            raise already_exists(session_id)
        with storing():
            return Session(
                setup, setup.store.create(session_id, options.persistence), endpoint, level, self._live
            )

    async def resume_session(self, session_id: str) -> Session:
        """It keeps its own provider, model and effort. All else is this agent's."""
        setup = self._open()
        with storing():
            kept = setup.store.resume(session_id)
        assert kept.opening
        try:
            endpoint = setup.models.select(None, kept.opening.model)
        except BaseException:
            kept.hold.close()
            raise
        return Session(setup, kept, endpoint, kept.opening.effort, self._live)

    async def list_sessions(self) -> list[SessionRecord]:
        return self._open().store.records()

    async def delete_session(self, session_id: str) -> None:
        with storing():
            self._open().store.delete(session_id)

    async def close(self) -> None:
        """Cancels the turns that are running, and waits until each has ended."""
        self._closing = self._closing or asyncio.create_task(self._close())
        await asyncio.shield(self._closing)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _close(self) -> None:
        async with self._setup.resources:
            await asyncio.gather(*(session.close() for session in list(self._live.values())))

    def _open(self) -> Setup:
        if self._closing:
            raise closed("agent")
        self._setup.check_loop()
        return self._setup
