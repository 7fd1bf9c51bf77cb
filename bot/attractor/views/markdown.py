"""Writes untrusted text into Markdown so that it stays text.

Paragraphs, lists, bold and code survive. Images, HTML, links, mentions, issue references, markers
and commands don't: they come out as plain characters or as code, which GitHub leaves alone.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from attractor.checks.prose import without_invisible
from attractor.record.markup import as_markdown

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_LIVE_WORD = re.compile(r"@\w|#\d|gh-\d|://|www\.|/attractor", re.IGNORECASE)
_OPENS_A_BLOCK = re.compile(r"^(\d*)([-+=.):])")
# GitHub acts on a fence that is marked as one of these.
_ACTIVE_FENCES = {"suggestion", "mermaid", "math", "geojson", "topojson", "stl"}


def code(text: str) -> str:
    text = " ".join(without_invisible(text).split("\n"))
    ticks = "`" * (_longest_run_of_ticks(text) + 1)
    space = " " if "`" in text or not text else ""
    return f"{ticks}{space}{text}{space}{ticks}"


def fence(text: str, language: str = "") -> str:
    ticks = "`" * max(3, _longest_run_of_ticks(text) + 1)
    return f"{ticks}{language}\n{text}\n{ticks}"


def line(text: str) -> str:
    """Untrusted Markdown as part of one line."""
    parsed = _parser().parseInline(" ".join(without_invisible(text).split()))
    return _inline(parsed[0].children or [])


def cell(text: str) -> str:
    """The same for a table, where a bar ends the cell even inside code."""
    return line(text.replace("|", "¦"))


def prose(text: str) -> str:
    """Untrusted Markdown as whole blocks."""
    return "\n\n".join(filter(None, _blocks(_parser().parse(without_invisible(text)))))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            """In a review, `handlers[name](request)` is likelier to be code than a link."""
            return "//" in url

    options = {"html": False, "maxNesting": 100}
    return Parser("commonmark", options).disable(["entity", "escape", "autolink", "reference"])


def _longest_run_of_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _blocks(tokens: Sequence["Token"]) -> Iterator[str]:
    """Nesting is flattened, so that no block's meaning depends on its indentation."""
    bullet = ""
    for token in tokens:
        if token.type == "list_item_open":
            bullet = f"{token.info}. " if token.info else "- "
        elif token.type == "inline":
            yield bullet + _inline(token.children or [])
            bullet = ""
        elif token.type in ("fence", "code_block"):
            language = re.match(r"[A-Za-z0-9+]{0,20}", token.info.strip())
            name = language[0].lower() if language else ""
            yield fence(token.content.removesuffix("\n"), "" if name in _ACTIVE_FENCES else name)


def _inline(tokens: Sequence["Token"]) -> str:
    written = []
    for kind, run in groupby(_pieces(tokens), key=lambda piece: piece[0]):
        text = "".join(text for _, text in run)
        if kind == "text":
            written += [
                ("code" if _LIVE_WORD.search(word) else "text", word)
                for word in re.split(r"(\s+)", text)
                if word
            ]
        else:
            written.append((kind, text))
    # Two code spans side by side would read as one with a longer delimiter, so they become one.
    joined = "".join(
        _written(kind, "".join(text for _, text in run))
        for kind, run in groupby(written, key=lambda piece: piece[0])
    )
    return _OPENS_A_BLOCK.sub(r"\1\\\2", joined.strip())


def _pieces(tokens: Sequence["Token"]) -> Iterator[tuple[str, str]]:
    address = ""
    for token in tokens:
        if token.type == "code_inline":
            yield "code", token.content
        elif token.tag in ("strong", "em"):
            # In a review, __init__ and 2*3*4 are likelier to be code than emphasis.
            yield "mark" if token.markup == "**" else "text", token.markup
        elif token.type == "link_open":
            address = str(token.attrs["href"])
        elif token.type == "link_close":
            yield from (("text", " ("), ("code", address), ("text", ")"))
        elif token.type in ("softbreak", "hardbreak"):
            yield "text", " "
        elif token.type != "image" and token.content:
            yield "text", token.content


def _written(kind: str, text: str) -> str:
    if kind == "text":
        return as_markdown(text)
    return code(text) if kind == "code" else text
