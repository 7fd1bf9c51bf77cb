"""One conversation with a model, in the form that is sent, stored and replayed."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, TypeAdapter, ValidationError

from attractor.record.journal import Journal
from attractor.record.secrets import REDACTED, Secrets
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
    effort: str = ""
    resumes: bool = False
    """A session goes on with the conversation above, under these new terms."""


class Dropped(Stored):
    """The ledger of one compaction. What it dropped stays in the file, above it."""

    kept: tuple[int, ...]
    """The places, in the conversation as it was, of the messages that remain."""
    messages: int
    tokens: int
    calls: tuple[str, ...]
    summary: str


class Prompt(Tagged):
    kind: Literal["prompt"] = "prompt"
    text: str
    shared: bool = False
    """Other conversations begin the same way up to here, so the provider should cache that much."""
    dropped: Dropped | None = None
    """If set, this prompt stands in place of the messages before it."""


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


class TurnBegun(Tagged):
    """A session's turn. Until its end is written, its messages don't count."""

    kind: Literal["begun"] = "begun"
    id: str
    input: dict[str, Any]


class TurnEnded(Tagged):
    kind: Literal["ended"] = "ended"
    state: Literal["success", "failure", "cancelled"]
    text: str
    error: dict[str, Any] | None
    usage: dict[str, Usage]
    """By model."""


Message = Prompt | Reply | ToolResult
Entry = Opening | Message | TurnBegun | TurnEnded


class Conversation:
    """The messages that the model sees, each appended to a file as it comes, if there is a file."""

    def __init__(self, path: Path | None, secrets: Secrets, messages: list[Message]) -> None:
        self.messages = messages
        self.secrets = secrets
        self._path = path
        if path and path.exists():
            # A kill may have left half a line.
            os.truncate(path, sum(map(len, whole_lines(path))))

    def add(self, message: Message) -> None:
        self.recall([message])
        self.write(message)

    def recall(self, messages: Iterable[Message]) -> None:
        """Takes in messages without writing them."""
        for message in messages:
            if isinstance(message, Prompt) and message.dropped:
                kept = set(message.dropped.kept)
                self.messages = [one for number, one in enumerate(self.messages) if number in kept]
            self.messages.append(message)

    def write(self, entry: Entry) -> None:
        if self._path:
            with self._path.open("ab") as file:
                file.write(self.secrets.scrubbed(entry)[1])

    def sync(self) -> None:
        if self._path:
            with self._path.open("ab") as file:
                os.fsync(file.fileno())


class Transcript(Conversation):
    """A step's conversation, or that of one of its delegates."""

    def __init__(self, journal: Journal, step: str, opening: Opening, delegate: str = "") -> None:
        (directory := journal.step_directory(step) / delegate).mkdir(exist_ok=True)
        parts = conversation(journal, opening.continues)
        messages = carried_over(as_seen(parts), [one for one, _ in parts], opening)
        super().__init__(directory / FILE_NAME, journal.secrets, messages)
        self.write(opening)


def read_transcript(path: Path) -> tuple[Opening | None, list[Message]]:
    """The last conversation in the file, if it can be read."""
    found = read_conversations(path)
    return found[-1] if found else (None, [])


def read_conversations(path: Path) -> list[tuple[Opening, list[Message]]]:
    """Empty if the file can't be read. A step that was tried again has several."""
    found: list[tuple[Opening, list[Message]]] = []
    try:
        for entry in map(entry_in, whole_lines(path)):
            if isinstance(entry, Opening):
                found.append((entry, found.pop()[1] if entry.resumes and found else []))
            elif found and isinstance(entry, Message):
                found[-1][1].append(entry)
    except (FileNotFoundError, ValidationError):
        return []
    return found


def whole_lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from (line for line in file if line.endswith(b"\n"))


def entry_in(line: bytes) -> Entry:
    return _adapter().validate_json(line)


@cache
def _adapter() -> TypeAdapter[Entry]:
    return TypeAdapter(Annotated[Entry, Field(discriminator="kind")])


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


def as_seen(parts: Iterable[tuple[Opening, list[Message]]]) -> list[Message]:
    """What compaction has left of a conversation."""
    whole = Conversation(None, Secrets(), [])
    whole.recall(message for _, messages in parts for message in messages)
    return whole.messages


def carried_over(messages: list[Message], earlier: Iterable[Opening], ours: Opening) -> list[Message]:
    """Reasoning is signed for one model and for the exact words before it. If they changed, it goes."""
    alike = all(
        (one.model, one.system, one.tools) == (ours.model, ours.system, ours.tools) for one in earlier
    )
    if alike and not any(REDACTED in repr(message) for message in messages):
        return messages
    return [item.model_copy(update={"native": ()}) if isinstance(item, Reply) else item for item in messages]


def _answered(messages: list[Message]) -> list[Message]:
    """A step that was cut short can leave calls without results, which no provider accepts."""
    done = {message.call_id for message in messages if isinstance(message, ToolResult)}
    calls = (call for message in messages if isinstance(message, Reply) for call in message.calls)
    return [
        *messages,
        *(ToolResult(call_id=call.id, text="Not run.", error=True) for call in calls if call.id not in done),
    ]
