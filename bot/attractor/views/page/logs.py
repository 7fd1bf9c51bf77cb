"""What one step has left: its prompt, its conversation, its command and its diff."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from attractor.checks.proofs.work import DIFF
from attractor.record import transcript
from attractor.record.transcript import Opening, Prompt, Reply, ToolCall, ToolResult
from attractor.record.usage import Usage
from attractor.views.lines import one_line

LONGEST_TEXT = 100_000
MOST_IN_A_STEP = 2_000_000

_TELLING = ("command", "path", "pattern", "title", "status", "task", "url", "query", "id")


@dataclass
class Call:
    name: str
    gist: str
    arguments: dict[str, str]
    result: str | None = None
    error: bool = False


@dataclass(frozen=True)
class Said:
    by_model: bool
    text: str
    reasoning: str = ""
    usage: Usage | None = None
    calls: list[Call] = field(default_factory=list)


@dataclass(frozen=True)
class Talk:
    """One try of a step, or a delegate's work."""

    delegate: str
    model: str
    system: str
    said: list[Said] = field(default_factory=list)


class Logs:
    def __init__(self, directory: Path, room: int = MOST_IN_A_STEP) -> None:
        """`room` is in characters."""
        self.used, self._room = 0, min(room, MOST_IN_A_STEP)
        self.diff, self.command, self.output, self.prompt = (
            self._read(directory / name) for name in (DIFF, "command.txt", "output.txt", "prompt.md")
        )
        self.talks: list[Talk] = []
        delegates = sorted(path for path in directory.glob("*/") if "#" not in path.name)
        for place in (directory, *delegates):
            if (file := place / transcript.FILE_NAME).is_file():
                self._listen(file, "" if place is directory else place.name)
        self.response = "" if self.talks else self._read(directory / "response.md")

    @property
    def full(self) -> bool:
        return self.used >= self._room

    def _read(self, file: Path) -> str:
        if not file.is_file():
            return ""
        with file.open(encoding="utf-8", errors="replace") as opened:
            return self._kept(opened.read(100 * LONGEST_TEXT))

    def _kept(self, text: str) -> str:
        if len(text) > (most := min(LONGEST_TEXT, max(self._room - self.used, 200))):
            left_out = f"\n\n[{len(text) - most:,} characters are left out here.]\n\n"
            text = f"{text[: most // 2]}{left_out}{text[-most // 2 :]}"
        self.used += len(text) + 50
        return text

    def _listen(self, file: Path, delegate: str) -> None:
        calls: dict[str, Call] = {}
        said: list[Said] = []
        prompted = False
        for line in transcript.whole_lines(file):
            if self.full:
                return
            try:
                entry = transcript.entry_in(line)
            except ValidationError:
                continue
            match entry:
                case Opening():
                    self.talks.append(Talk(delegate, entry.model, self._kept(entry.system)))
                    said, prompted = self.talks[-1].said, bool(self.prompt) and not delegate
                case Prompt() if not prompted or said:
                    said.append(Said(False, self._kept(entry.text)))
                case Reply():
                    made = [self._call(call) for call in entry.calls]
                    calls = {call.id: one for call, one in zip(entry.calls, made, strict=True)}
                    said.append(
                        Said(True, self._kept(entry.text), self._kept(entry.reasoning), entry.usage, made)
                    )
                case ToolResult() if call := calls.get(entry.call_id):
                    call.result, call.error = self._kept(entry.text), entry.error

    def _call(self, call: ToolCall) -> Call:
        try:
            given = dict(json.loads(call.arguments).items())
            texts = {
                name: value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
                for name, value in given.items()
            }
        except (ValueError, AttributeError, RecursionError):
            texts = {"arguments": call.arguments}
        gist = next((texts[name] for name in _TELLING if name in texts), "")
        return Call(
            call.name, one_line(gist[:1000], 120), {name: self._kept(text) for name, text in texts.items()}
        )
