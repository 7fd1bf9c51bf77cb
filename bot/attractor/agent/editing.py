"""Changes a file's text and keeps what a model can't see: line ends, the encoding mark and odd bytes."""

import codecs
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
    b"": "utf-8",
}
_UNKNOWN = "\ufffd"
_ODD = re.compile("[\ud800-\udfff\ufffd]")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_MOST_COMPARISONS = 4_000_000
_NEARBY = 2_000


def encoding_of(content: bytes) -> tuple[bytes, str]:
    """The mark that it starts with, and the codec for the rest."""
    return next((mark, codec) for mark, codec in _MARKS.items() if content.startswith(mark))


def plain(raw: str) -> str:
    """As a model sees it: every line ends in LF, and each byte that is not UTF-8 is U+FFFD."""
    return (raw if raw.isascii() else _ODD.sub(_UNKNOWN, raw)).replace("\r\n", "\n")


def ended_lines(text: str) -> list[str]:
    return _LINE.findall(text)


@dataclass(frozen=True)
class Text:
    raw: str = ""
    """Its last line has an end, even if the file's has none."""
    ended: bool = True
    mark: bytes = b""
    codec: str = "utf-8"

    @classmethod
    def of(cls, content: bytes) -> "Text":
        mark, codec = encoding_of(content)
        try:
            raw = content[len(mark) :].decode(codec, _errors(codec))
        except UnicodeDecodeError:  # it only looked like a mark
            mark, codec, raw = b"", "utf-8", content.decode(errors="surrogateescape")
        ended = raw.endswith("\n") or not raw
        # After a last CR, a bare LF would make that CR part of the line's end.
        end = "" if ended else "\r\n" if raw.endswith("\r") else _end_at(raw, raw.rfind("\n"))
        return cls(raw + end, ended, mark, codec)

    @cached_property
    def plain(self) -> str:
        return plain(self.raw)

    def encoded(self, raw: str) -> bytes:
        """New raw text as this file would hold it."""
        if not self.ended:
            raw = raw.removesuffix(_end_of(raw))
        elif self.raw and raw and not raw.endswith("\n"):
            raw += _end_at(self.raw, len(self.raw) - 1)
        return self.mark + raw.encode(self.codec, _errors(self.codec))

    def rewritten(self, content: str) -> bytes:
        content = content.removeprefix("\ufeff") if self.mark else content
        if "\n" not in self.raw[: None if self.ended else -1]:
            return self.encoded(content)  # it has no line ends to keep
        return self.encoded(fitted(self.raw, Text.of(content.encode()).raw, _end_at(self.raw, 0)))

    def replaced(self, old: str, new: str) -> bytes:
        """Replaces each occurrence of `old`, which is plain."""
        if self.raw.count("\r\n") in (0, self.raw.count("\n")) and _UNKNOWN not in self.plain:
            return self.encoded(self.plain.replace(old, new).replace("\n", _end_at(self.raw, 0)))
        pattern = re.escape(old).replace("\\\n", r"\r?\n").replace(_UNKNOWN, _ODD.pattern)
        known: dict[tuple[str, str], str] = {}

        def replacement(match: re.Match[str]) -> str:
            key = match[0], _end_at(self.raw, match.start())
            if key not in known:
                known[key] = fitted(key[0], new, key[1])
            return known[key]

        return self.encoded(re.sub(pattern, replacement, self.raw))


def fitted(raw: str, new: str, end: str) -> str:
    """`new`, to stand in place of `raw`. A line takes the end of the one it replaces, or of the one above."""
    before, after = ended_lines(raw), ended_lines(plain(new))
    if len({_end_of(line) for line in before} - {""} | {end}) == 1 and not _ODD.search(raw):
        return "".join(after).replace("\n", end)
    lines = []
    for first, last, start, stop in _aligned([plain(line) for line in before], after):
        replaced = before[first:last]
        odd = _ODD.findall("".join(replaced))[::-1]
        for index, line in enumerate(after[start:stop]):
            end = (index < len(replaced) and _end_of(replaced[index])) or end
            head, *pieces = line.replace("\n", end).split(_UNKNOWN)
            lines.append(head + "".join((odd.pop() if odd else _UNKNOWN) + piece for piece in pieces))
    return "".join(lines)


def _aligned(before: list[str], after: list[str]) -> list[tuple[int, int, int, int]]:
    """Ranges of the two that stand for each other."""
    if len(before) * len(after) <= _MOST_COMPARISONS:
        return [code[1:] for code in SequenceMatcher(None, before, after).get_opcodes()]
    # Too long to compare line by line, so only the common ending is set apart.
    pairs = enumerate(zip(reversed(before), reversed(after), strict=False))
    same = next((count for count, (one, other) in pairs if one != other), min(len(before), len(after)))
    old, new = len(before) - same, len(after) - same
    return [(0, old, 0, new), (old, len(before), new, len(after))]


def _end_of(line: str) -> str:
    return "\r\n" if line.endswith("\r\n") else "\n" if line.endswith("\n") else ""


def _end_at(raw: str, place: int) -> str:
    """The end of the line at a place. For a very long line, the file's last."""
    found = raw.find("\n", max(place, 0), place + _NEARBY)
    return _end_of(raw[max(found - 1, 0) : found + 1] if found >= 0 else raw[-2:]) or "\n"


def _errors(codec: str) -> str:
    return "surrogateescape" if codec == "utf-8" else "surrogatepass"
