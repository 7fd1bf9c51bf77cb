"""Checks a reviewer's quote against a file, and its suggestion against the quote. Pure."""

from collections.abc import Sequence

from attractor.agent.file_tools import LINE_CUT, clip_line, lines_of

MAX_QUOTED_LINES = 40


class Misquoted(Exception):
    """Its message tells the reviewer what the file really says."""


def locate(lines: Sequence[str], line: int, quote: str) -> range:
    """The lines that the quote covers, given that it begins on `line`. Spacing doesn't count."""
    quoted = lines_of(quote.rstrip().removesuffix(LINE_CUT))
    blank = next((index for index, text in enumerate(quoted) if text.strip()), None)
    if blank is None:
        raise Misquoted("The quote is empty. Copy the code that is wrong.")
    quoted = quoted[blank:]
    if len(quoted) > MAX_QUOTED_LINES:
        raise Misquoted(f"The quote is over {MAX_QUOTED_LINES} lines. Quote only the lines that are wrong.")
    for first in (line, line + blank):
        if _begins_on(lines, first, quoted):
            return range(first, first + len(quoted))
    elsewhere = [number for number in range(1, len(lines) + 1) if _begins_on(lines, number, quoted)]
    if elsewhere:
        nearest = min(elsewhere, key=lambda number: abs(number - line))
        raise Misquoted(f"The quote is not at line {line}. It begins at line {nearest}.")
    if line > len(lines):
        raise Misquoted(f"The quote is not in the file, which has {len(lines)} lines.")
    actual = "\n".join(map(clip_line, lines[line - 1 : line - 1 + len(quoted)]))
    raise Misquoted(
        "The quote is not in the file as it stands after the change. Leave out line numbers, diff signs and "
        f"deleted lines. From line {line} the file reads:\n{actual}"
    )


def applicable(original: Sequence[str], quote: str, suggestion: str) -> str:
    """The suggestion as it must be to replace the original lines whole. Raises Misquoted if it can't."""
    if _squeezed(quote) != _squeezed("\n".join(original)):
        raise Misquoted("a suggestion replaces whole lines, and the quote is only part of them")
    replacement = lines_of(suggestion)
    if len(replacement) > 2 and _is_fence(replacement[0]) and not any(map(_is_fence, original)):
        raise Misquoted("it is wrapped in a code fence")
    indent = original[0][: len(original[0]) - len(original[0].lstrip())]
    if indent and replacement and not suggestion.lstrip("\r\n")[:1].isspace():
        # Where one line was left bare in the quote too, it is plain what was meant. Otherwise it isn't.
        if len(replacement) > 1 or quote.lstrip("\r\n")[:1].isspace():
            raise Misquoted("it lacks the file's indentation")
        replacement = [indent + replacement[0]]
    if replacement == list(original):
        raise Misquoted("it changes nothing")
    return "\n".join(replacement)


def _begins_on(lines: Sequence[str], first: int, quoted: Sequence[str]) -> bool:
    if first - 1 + len(quoted) > len(lines):
        return False
    if len(quoted) == 1:
        return _squeezed(quoted[0]) in _squeezed(lines[first - 1])
    last = first + len(quoted) - 2
    return (
        _squeezed(lines[first - 1]).endswith(_squeezed(quoted[0]))
        and _squeezed(lines[last]).startswith(_squeezed(quoted[-1]))
        and all(_squeezed(a) == _squeezed(b) for a, b in zip(lines[first:last], quoted[1:-1], strict=True))
    )


def _is_fence(line: str) -> bool:
    return line.lstrip().startswith("```")


def _squeezed(text: str) -> str:
    return " ".join(text.replace("\ufeff", "").split())
