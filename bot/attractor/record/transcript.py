"""One conversation with a model, in the form that is sent, stored and replayed."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, JsonValue, TypeAdapter

from attractor.record.secrets import Secrets
from attractor.record.stored import Stored, Tagged
from attractor.record.usage import Usage

FILE_NAME = "transcript.jsonl"

Stop = Literal["end", "length", "refusal"]


class Opening(Tagged):
    kind: Literal["opening"] = "opening"
    version: Literal[1]
    system: str
    tools: tuple[str, ...]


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
    usage: Usage = Usage()
    native: tuple[dict[str, JsonValue], ...] = ()
    """The provider's own form of this reply, which holds reasoning that must go back unchanged."""


class ToolResult(Tagged):
    kind: Literal["result"] = "result"
    call_id: str
    text: str
    error: bool = False


Message = Prompt | Reply | ToolResult


class Transcript:
    """The messages so far, each appended to a file as it comes."""

    def __init__(self, directory: Path, secrets: Secrets, opening: Opening) -> None:
        self.messages: list[Message] = []
        self._path = directory / FILE_NAME
        self._secrets = secrets
        self._write(opening)

    def add(self, message: Message) -> None:
        self.messages.append(message)
        self._write(message)

    def _write(self, entry: Opening | Message) -> None:
        with self._path.open("ab") as file:
            file.write(self._secrets.scrubbed(entry)[1])


def read_transcript(path: Path) -> list[Message]:
    """The last conversation in the file. A step that was tried again has several."""
    adapter: TypeAdapter[Opening | Message] = TypeAdapter(
        Annotated[Opening | Message, Field(discriminator="kind")]
    )
    messages: list[Message] = []
    for entry in map(adapter.validate_json, path.read_bytes().splitlines()):
        if isinstance(entry, Opening):
            messages = []
        else:
            messages.append(entry)
    return messages
