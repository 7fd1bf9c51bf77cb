"""Sessions on disk: a directory for each, with a transcript. Whoever holds its lock may append."""

import logging
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from attractor.agent.library.errors import error
from attractor.agent.library.records import Persistence, SessionRecord
from attractor.record import lock
from attractor.record.artifacts import sync_directory
from attractor.record.faults import Fault
from attractor.record.secrets import Secrets
from attractor.record.transcript import (
    FILE_NAME,
    Conversation,
    Entry,
    Message,
    Opening,
    TurnBegun,
    TurnEnded,
    carried_over,
    entry_in,
    whole_lines,
)

_LOG = logging.getLogger("attractor")
_ID = re.compile(r"[a-z0-9][a-z0-9-]{7,63}")


class _Guarded(Conversation):
    """A write that failed may have left half a line, or a call without its result. Nothing may follow it."""

    failure: OSError | None = None

    def write(self, entry: Entry) -> None:
        with self._guard():
            super().write(entry)

    def sync(self) -> None:
        with self._guard():
            super().sync()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        if self.failure:
            raise self.failure
        try:
            yield
        except OSError as cause:
            self.failure = cause
            raise


@dataclass
class Kept:
    """One session's past, and the means to add to it."""

    id: str
    conversation: _Guarded
    directory: Path | None = None
    opening: Opening | None = None
    turns: list[tuple[TurnBegun, TurnEnded]] = field(default_factory=list)
    hold: ExitStack = field(default_factory=ExitStack)

    def reopen(self, opening: Opening) -> None:
        """Records what the session now works with, if that has changed."""
        conversation, before = self.conversation, self.opening
        opening = opening.model_copy(update={"resumes": True}) if before else opening
        conversation.messages[:] = carried_over(conversation.messages, [before or opening], opening)
        if not before or before.model_copy(update={"resumes": True}) != opening:
            conversation.write(opening)
            conversation.sync()
        self.opening = opening

    def aside(self, name: str, opening: Opening) -> Conversation:
        """A delegate's conversation."""
        path = self.directory and self.directory / f"{name}.jsonl"
        (conversation := Conversation(path, self.conversation.secrets, [])).write(opening)
        return conversation


def record_of(session_id: str, persistence: Persistence, opening: Opening) -> SessionRecord:
    provider, _, model = opening.model.partition("/")
    return SessionRecord(session_id, persistence, provider, model, opening.effort)


@dataclass(frozen=True)
class Store:
    directory: Path
    secrets: Secrets

    def create(self, session_id: str, persistence: Persistence, parent: Kept | None = None) -> Kept:
        if not (isinstance(session_id, str) and _ID.fullmatch(session_id)):
            remedy = "Use 8 to 64 lower-case letters, digits and hyphens, with no hyphen first."
            raise error("session_id_invalid", f"{session_id!r} can't be a session's id.", remedy)
        directory = self.directory / session_id
        taken = already_exists(session_id)
        if self._exists(session_id):
            raise taken
        kept = Kept(session_id, _Guarded(None, self.secrets, []))
        if parent:
            kept.conversation.messages += parent.conversation.messages
            kept.opening, kept.turns = parent.opening, list(parent.turns)
        if persistence == "durable":
            with ExitStack() as hold:
                directory.mkdir(0o700, exist_ok=True)
                _lock(hold, directory, taken)
                if self._exists(session_id):
                    raise taken
                past = (parent.directory / FILE_NAME).read_bytes() if parent and parent.directory else b""
                (directory / FILE_NAME).write_bytes(past)
                kept.conversation = _Guarded(directory / FILE_NAME, self.secrets, kept.conversation.messages)
                kept.conversation.sync()
                sync_directory(directory)
                sync_directory(self.directory)
                kept.directory, kept.hold = directory, hold.pop_all()
        return kept

    def resume(self, session_id: str) -> Kept:
        with ExitStack() as hold:
            directory = self._take(session_id, hold)
            kept = Kept(session_id, _Guarded(directory / FILE_NAME, self.secrets, []), directory)
            try:
                _restore(kept, map(entry_in, whole_lines(directory / FILE_NAME)))
            except ValueError:
                raise error(
                    "internal_failed",
                    f"{directory / FILE_NAME} is damaged, or was written by a later version.",
                    "Upgrade attractor-bot, or delete the session.",
                ) from None
            kept.hold = hold.pop_all()
        return kept

    def delete(self, session_id: str) -> None:
        with ExitStack() as hold:
            directory = self._take(session_id, hold)
            (directory / FILE_NAME).unlink()
            shutil.rmtree(directory)

    def records(self) -> list[SessionRecord]:
        records = []
        for path in sorted(self.directory.glob(f"*/{FILE_NAME}")):
            try:
                lines = [line for line in whole_lines(path) if line.startswith(b'{"kind":"opening"')]
                if lines and _ID.fullmatch(path.parent.name):
                    records.append(
                        record_of(path.parent.name, "durable", Opening.model_validate_json(lines[-1]))
                    )
            except (OSError, ValidationError):
                _LOG.warning("%s can't be read, and is not listed.", path)
        return records

    def _exists(self, session_id: str) -> bool:
        """A kill can leave a session that was never begun."""
        try:
            return next(whole_lines(self.directory / session_id / FILE_NAME), None) is not None
        except (FileNotFoundError, NotADirectoryError):
            return False

    def _take(self, session_id: str, hold: ExitStack) -> Path:
        remedy = "See list_sessions(), and check working_directory and sessions_directory."
        absent = error("not_found", f"There is no durable session {session_id!r}.", remedy)
        if not (isinstance(session_id, str) and _ID.fullmatch(session_id) and self._exists(session_id)):
            raise absent
        in_use = error(
            "session_in_use", f"The session {session_id} is open.", "Close it first.", retryable=True
        )
        _lock(hold, self.directory / session_id, in_use)
        if not self._exists(session_id):
            raise absent
        return self.directory / session_id


def already_exists(session_id: str) -> Exception:
    return error("already_exists", f"The session {session_id} exists.", "Resume it, or use another id.")


def _lock(hold: ExitStack, directory: Path, otherwise: Exception) -> None:
    try:
        hold.enter_context(lock.holding(directory))
    except Fault:
        raise otherwise from None


def _restore(kept: Kept, entries: Iterable[Entry]) -> None:
    """A turn that a kill cut short stays in the file, and is no part of the conversation."""
    conversation = kept.conversation
    begun: TurnBegun | None = None
    said: list[Message] = []
    for entry in entries:
        if isinstance(entry, Opening):
            conversation.messages[:] = carried_over(conversation.messages, [kept.opening or entry], entry)
            kept.opening = entry
        elif isinstance(entry, TurnBegun):
            begun, said = entry, []
        elif not isinstance(entry, TurnEnded):
            said.append(entry)
        elif begun:
            conversation.recall(said)
            kept.turns.append((begun, entry))
    if kept.opening is None:
        raise ValueError("it has no opening")
