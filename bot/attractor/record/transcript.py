"""One conversation with a model, in the form that is sent, stored and replayed."""

import os
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, JsonValue, TypeAdapter, ValidationError

from attractor.record.journal import Journal
from attractor.record.secrets import REDACTED
from attractor.record.stored import Stored, Tagged
from attractor.record.usage import Usage

FILE_NAME = "transcript.jsonl"

Stop = Literal["end", "length", "refusal"]


class Opening(Tagged):
    kind: Literal["opening"] = "opening"
    version: Literal[1]
    system: str
    tools: tuple[str, ...]
    model: str = ""
    continues: str = ""
    """The path of the step whose conversation this one goes on with."""


class Prompt(Tagged):
    kind: Literal["prompt"] = "prompt"
    text: str
    shared: bool = False
    """Other conversations begin the same way up to here, so the provider should cache that much."""


class ToolCall(Stored):
    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, which may be broken."""


class Reply(Tagged):
    kind: Literal["reply"] = "reply"
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    stop: Stop = "end"
    usage: Usage = Usage.model_construct()
    native: tuple[dict[str, JsonValue], ...] = ()
    """The provider's own form of this reply, which holds reasoning that must go back unchanged."""
    reasoning: str = ""
    """As much of the model's reasoning as the provider shows. It is for people, and is never sent back."""
    model: str = ""
    """Who answered, as provider/NAME. Only that model is sent `native`."""


class ToolResult(Tagged):
    kind: Literal["result"] = "result"
    call_id: str
    text: str
    error: bool = False


Message = Prompt | Reply | ToolResult


class Transcript:
    """The messages so far, each appended to a file as it comes."""

    def __init__(self, journal: Journal, step: str, opening: Opening) -> None:
        self.messages = _thread(journal, opening)
        self._path = journal.step_directory(step) / FILE_NAME
        self._secrets = journal.secrets
        if self._path.exists():
            # A kill may have left half a line.
            os.truncate(self._path, self._path.read_bytes().rfind(b"\n") + 1)
        self._write(opening)

    def add(self, message: Message) -> None:
        self.messages.append(message)
        self._write(message)

    def _write(self, entry: Opening | Message) -> None:
        with self._path.open("ab") as file:
            file.write(self._secrets.scrubbed(entry)[1])


def read_transcript(path: Path) -> tuple[Opening | None, list[Message]]:
    """The last conversation in the file, if it can be read. A step that was tried again has several."""
    opening: Opening | None = None
    messages: list[Message] = []
    try:
        for entry in map(_adapter().validate_json, path.read_bytes().split(b"\n")[:-1]):
            if isinstance(entry, Opening):
                opening, messages = entry, []
            else:
                messages.append(entry)
    except (FileNotFoundError, ValidationError):
        return None, []
    return opening, messages


@cache
def _adapter() -> TypeAdapter[Opening | Message]:
    return TypeAdapter(Annotated[Opening | Message, Field(discriminator="kind")])


def conversation(journal: Journal, step: str) -> list[tuple[Opening, list[Message]]]:
    """Each step's part of the conversation that ends at this step. Empty if any part has been lost."""
    parts = []
    while step:
        opening, messages = read_transcript(journal.directory / "steps" / step / FILE_NAME)
        if opening is None:
            return []
        parts.append((opening, _answered(messages)))
        step = opening.continues
    return parts[::-1]


def _thread(journal: Journal, ours: Opening) -> list[Message]:
    """All that was said in the steps that this one continues."""
    parts = conversation(journal, ours.continues)
    alike = all(
        (one.model, one.system, one.tools) == (ours.model, ours.system, ours.tools) for one, _ in parts
    )
    thread = [message for _, messages in parts for message in messages]
    if alike and not any(REDACTED in repr(message) for message in thread):
        return thread
    # Reasoning is signed for one model and for the exact words before it.
    return [item.model_copy(update={"native": ()}) if isinstance(item, Reply) else item for item in thread]


def _answered(messages: list[Message]) -> list[Message]:
    """A step that was cut short can leave calls without results, which no provider accepts."""
    done = {message.call_id for message in messages if isinstance(message, ToolResult)}
    calls = (call for message in messages if isinstance(message, Reply) for call in message.calls)
    return [
        *messages,
        *(ToolResult(call_id=call.id, text="Not run.", error=True) for call in calls if call.id not in done),
    ]
