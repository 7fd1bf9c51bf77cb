"""Tells a comment's own words from what it quotes, shows as code or hides, in linear time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

_MARKS = re.compile(
    r"""
      \\ [\\`<!] | (?P<ticks> `++ ) | (?P<comment> <!-- )
    | < (?P<closing> /? ) (?P<tag> [a-z][a-z0-9-]*+ )
      (?> (?: \s++ [\w:.-]++ (?: \s*+ = \s*+ (?: "[^"<]*+" | '[^'<]*+' | [^\s"'<>]++ ) )? )* ) \s*+ /? >
    | !\[ [^\[\]]*+ \] (?: \( [^()]*+ \) | \[ [^\[\]]*+ \] )                    # an image
    | ^ [ ]{0,3} \[ [^\[\]\n]++ \] : [ ]*+ \S++ (?: [ ]++ ["'(] [^\n]*+ )? $    # a link definition
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_QUOTING_TAGS = ("pre", "code", "blockquote")
_ENDS_WITHOUT_A_PARAGRAPH = re.compile(r">[>\s]*+(?:$|```|~~~|#{1,6} )")
_EARLIER_MAIL = re.compile(
    r"""
      -{2,}+ [ ]? (?: Original | Forwarded ) [ ] message [ ]? --
    | (?: _{8,}+ \n )? \**+ From: [^\n]*+ \n \**+ (?: Sent | Date ): [^\n]*+ \n \**+ (?: To | Subject ):
    | (?P<attribution> On [ ] (?= [^\n]* \d ) (?: [^\n]*+ \n )?? [^\n]* wrote: [ ]*+ $ )
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Passage:
    """One line, or one whole code block."""

    line: int
    """Its first line, counted from 0."""
    kind: Literal["own", "quoted", "code"]
    """A line that starts inside a quote, inline code or hidden text is quoted."""
    text: str
    """Without hidden text. Code is fenced, whether or not it was."""
    heading: int = 0


@dataclass(frozen=True)
class Typed:
    lines: Sequence[str]
    """As typed, up to the earlier mail that a reply carries along."""
    passages: Sequence[Passage]


def read_typed(body: str) -> Typed:
    lines = re.split(r"\r\n?|\n", body.lstrip("\ufeff"))
    passages = list(_passages(lines))
    end = _end_of_reply(lines, passages)
    return Typed(lines[:end], [passage for passage in passages if passage.line < end])


def _end_of_reply(lines: Sequence[str], passages: Sequence[Passage]) -> int:
    own = [passage for passage in passages if passage.kind == "own"]
    for passage in own:
        ahead = "\n".join(lines[passage.line : passage.line + 4])
        if mail := _EARLIER_MAIL.match(ahead):
            after = passage.line + mail[0].count("\n") + 1
            following = next((lines[n] for n in range(after, len(lines)) if lines[n].strip()), "")
            answered_below = following.startswith(">") and own[-1].line >= after
            if not (mail["attribution"] and answered_below):
                return passage.line
    return len(lines)


def _passages(lines: Sequence[str]) -> Iterator[Passage]:
    markup = _Markup()
    heading = 0
    for token in _parser().parse("\n".join(lines) + "\n"):
        first, end = token.map or (0, 0)
        if token.type in ("heading_open", "heading_close"):
            heading = int(token.tag[1]) if token.nesting > 0 else 0
        elif token.type in ("fence", "code_block") and not markup.in_comment:
            if token.markup and (bullet := lines[first].partition(token.markup)[0]).strip():
                yield Passage(first, "quoted" if markup.open_tags else "own", bullet)
            yield Passage(first, "code", _fenced(token))
        elif token.type in ("inline", "html_block", "quote", "hr"):
            text = "\n".join(lines[first:end])
            for number, (own, shown) in enumerate(markup.read(text, token.type == "html_block"), first):
                if shown.strip():
                    kind: Literal["own", "quoted"] = "own" if own and token.type != "quote" else "quoted"
                    yield Passage(number, kind, shown, heading)


def _fenced(token: "Token") -> str:
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", token.content))])
    return f"{ticks}{token.info.replace('`', '').strip()}\n{token.content}{ticks}"


class _Markup:
    """Follows inline code and HTML, which markdown-it reports without their lines."""

    def __init__(self) -> None:
        self.open_tags: list[str] = []
        self.in_comment = False

    def read(self, block: str, html: bool) -> list[tuple[bool, str]]:
        """For each line, whether it starts in the author's own words, and what is shown of it."""
        lines: list[tuple[bool, list[str]]] = [(not (self.open_tags or self.in_comment), [])]
        for piece, role in self._pieces(block, html):
            for index, part in enumerate(piece.split("\n")):
                if index:
                    lines.append((role == "text" and not self.open_tags, []))
                if role != "hidden":
                    lines[-1][1].append(part)
        return [(own, "".join(parts)) for own, parts in lines]

    def _pieces(self, block: str, html: bool) -> Iterator[tuple[str, str]]:
        last_run = {len(run[0]): run.start() for run in re.finditer("`+", block)}
        last_comment_end = block.rfind("-->")
        at = 0
        while at < len(block):
            if self.in_comment:
                self.in_comment = last_comment_end < at
                end = len(block) if self.in_comment else block.index("-->", at) + 3
                yield block[at:end], "hidden"
                at = end
            mark = _MARKS.search(block, at)
            yield block[at : mark.start() if mark else None], "text"
            if not mark:
                return
            at, role = mark.end(), "text"
            if ticks := mark["ticks"]:
                if not html and last_run.get(len(ticks), 0) >= at:
                    runs = re.compile("`+").finditer(block, at)
                    at, role = next(run.end() for run in runs if run[0] == ticks), "code"
            elif mark["comment"]:
                if html or last_comment_end >= at - 2:
                    self.in_comment, at, role = True, at - 2, "hidden"
            elif tag := (mark["tag"] or "").lower():
                role = "hidden" if tag == "img" else "code"
                if tag in _QUOTING_TAGS and not mark["closing"]:
                    self.open_tags.append(tag)
                elif mark["closing"] and self.open_tags[-1:] == [tag]:
                    self.open_tags.pop()
            elif not mark[0].startswith("\\"):
                role = "hidden"
            yield block[mark.start() : at], role


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 60}).disable(["inline", "reference"])
    parser.block.ruler.at("blockquote", _quote, {"alt": ["paragraph", "blockquote", "list"]})
    return parser


def _quote(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    """Takes a quote whole. The library's rule looks inside, and is quadratic on many short quotes."""

    def text(line: int) -> str:
        return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]

    def continues(line: int) -> bool:
        if text(line).startswith(">"):
            return True
        if state.isEmpty(line) or _ENDS_WITHOUT_A_PARAGRAPH.match(text(line - 1)):
            return False
        return not any(rule(state, line, end, True) for rule in state.md.block.ruler.getRules("blockquote"))

    if state.is_code_block(start) or not text(start).startswith(">"):
        return False
    if not silent:
        state.line = next((line for line in range(start + 1, end) if not continues(line)), end)
        state.push("quote", "", 0).map = [start, state.line]
    return True
