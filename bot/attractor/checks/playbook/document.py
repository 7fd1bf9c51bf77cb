"""Reads and edits `playbook.md`. A heading names paths, and each list item below it is a lesson. Pure."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from markdown_it import MarkdownIt
from markdown_it.token import Token

from attractor.checks.prose import without_invisible
from attractor.record.proposals import stable_id
from attractor.record.templates import Templates

PATH = ".github/attractor/playbook.md"
EVERYWHERE = "**"
MAX_CHARACTERS = 200_000

_ALL = ("everywhere", "all files", "all paths", "*", EVERYWHERE)
_CODE = re.compile(r"(?<!`)`++([^`]++)`++")
_LINK = re.compile(r"\[[^\[\]\n]{0,200}+\]\([^()\s]{1,2000}+\)")
_EVIDENCE = re.compile(rf" ?\((?>(?:{_LINK.pattern}[,; ]*+)+)\)")
_BULLET = re.compile(r"\A\s*(?:[-+*]|\d+[.)])")
_COMMENT = re.compile(r"(`[^`]*+`)|<!--(?>(?:[^-<]++|-(?!->)|<(?!!--))*)-->")
_CONFLICT = re.compile(r"(?:<{7}|>{7}) ")
_parser = MarkdownIt("commonmark").disable("inline")
_templates = Templates(__file__)


@dataclass(frozen=True)
class Lesson:
    scope: tuple[str, ...]
    text: str
    evidence: tuple[str, ...] = ()
    """Markdown links."""
    lines: range = field(default=range(0), compare=False)
    """Counted from 0."""

    @cached_property
    def id(self) -> str:
        return stable_id(*sorted(self.scope), self.text)[:6]

    @property
    def heading(self) -> str:
        return "Everywhere" if self.scope == (EVERYWHERE,) else ", ".join(f"`{one}`" for one in self.scope)

    @property
    def item(self) -> str:
        return f"- {self.text}" + (f" ({', '.join(self.evidence)})" if self.evidence else "")


@dataclass(frozen=True)
class Playbook:
    text: str
    lessons: tuple[Lesson, ...] = ()
    headings: tuple[tuple[int, tuple[str, ...]], ...] = ()
    """The line of each, with its scope."""
    problems: tuple[tuple[int, str], ...] = ()
    """The line, from 1, of each part that can't be used, with the cause and the remedy."""

    @classmethod
    def parse(cls, text: str) -> "Playbook":
        """What can't be read is left out, and the rest stands."""
        text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        lines = text.replace("\xa0", " ").split("\n")
        if problem := _unreadable(text, lines):
            return cls(text, problems=(problem,))
        lessons, problems = [], []
        headings: list[tuple[int, tuple[str, ...]]] = []
        scope: tuple[str, ...] | None = None
        for token, following in _blocks(_parser.parse("\n".join(lines))):
            assert token.map
            first, end = token.map
            while end > first + 1 and not lines[end - 1].strip():
                end -= 1
            if token.type == "heading_open":
                scope = _scope(following.content)
                headings.append((first, scope))
                if not scope and token.tag == "h1":
                    scope = None
                elif not scope:
                    problems.append((first + 1, "heading"))
            elif token.type == "list_item_open" and scope:
                if (lesson := _lesson(scope, lines, range(first, end))).text:
                    lessons.append(lesson)
            elif token.type == "list_item_open":
                problems += [(first + 1, "homeless")] if scope is None else []
            elif token.type == "paragraph_open" and following.content.startswith("##"):
                scope = ()  # or its lessons would pass for those of the heading above
                problems.append((first + 1, "heading"))
            elif _is_unclosed(token):
                problems.append((first + 1, "unclosed"))
            elif scope and token.type != "hr" and _COMMENT.sub("", "\n".join(lines[first:end])).strip():
                problems.append((first + 1, "stray"))
        return cls(text, tuple(lessons), tuple(headings), tuple(problems))

    def complaints(self, file: str = PATH) -> list[str]:
        return [
            f"{file}:{line}: {_templates.render('problem', kind=kind, most=MAX_CHARACTERS)}"
            for line, kind in self.problems
        ]

    def saved_like(self, old: str) -> str:
        """With that text's line endings and byte order mark."""
        return "\ufeff" * old.startswith("\ufeff") + self.text.replace(
            "\n", "\r\n" if "\r\n" in old else "\n"
        )

    def lacks(self, other: "Playbook") -> list[Lesson]:
        """The other's lessons that this one doesn't have."""
        known = {lesson.id for lesson in self.lessons}
        return [lesson for lesson in other.lessons if lesson.id not in known]

    def without(self, ids: Collection[str]) -> "Playbook":
        """A heading goes with the last thing below it. Every other line stays as it is."""
        lines = self.text.split("\n")
        gone = {number for lesson in self.lessons if lesson.id in ids for number in lesson.lines}
        starts = [line for line, _ in self.headings]
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
            filled = {number for number in range(start + 1, end) if lines[number].strip()}
            if filled and filled <= gone:
                gone.update(range(start, end))
        if not gone:
            return self
        kept = "\n".join(line for number, line in enumerate(lines) if number not in gone)
        return Playbook.parse(kept.rstrip("\n") + "\n")

    def adding(self, new: Lesson) -> "Playbook":
        """After the last lesson of the same scope, or else under a heading of its own at the end."""
        text = self.text if self.text.strip() else _templates.render("opening")
        lines = text.rstrip("\n").split("\n")
        if alike := [lesson.lines for lesson in self.lessons if set(lesson.scope) == set(new.scope)]:
            lines.insert(alike[-1].stop, new.item)
        else:
            lines += ["", f"## {new.heading}", "", new.item]
        return Playbook.parse("\n".join(lines) + "\n")


def _unreadable(text: str, lines: Sequence[str]) -> tuple[int, str] | None:
    if len(text) > MAX_CHARACTERS:
        return text.count("\n", 0, MAX_CHARACTERS) + 1, "size"
    if foreign := re.search("[\0\ufffd\udc80-\udcff]", text):
        return text.count("\n", 0, foreign.start()) + 1, "encoding"
    return next(((number, "conflict") for number, line in enumerate(lines, 1) if _CONFLICT.match(line)), None)


def _blocks(tokens: Sequence[Token]) -> Iterator[tuple[Token, Token]]:
    """The outermost ones, with a list's items in its place. Each comes with the token after it."""
    for token, following in zip(tokens, [*tokens[1:], *tokens[-1:]], strict=True):
        outermost = token.level == (token.type == "list_item_open")
        if token.map and outermost and not token.type.endswith("_list_open"):
            yield token, following


def _is_unclosed(token: Token) -> bool:
    assert token.map
    if token.type == "fence":
        return len(token.content.splitlines()) == token.map[1] - token.map[0] - 1
    return token.type == "html_block" and "<!--" in token.content.rpartition("-->")[2]


def _scope(heading: str) -> tuple[str, ...]:
    """Empty if it names no paths. Without backticks, a word must look like a path to pass for one."""
    heading = without_invisible(heading).strip().removesuffix(":")
    if heading.lower() in _ALL:
        return (EVERYWHERE,)
    if not (globs := _CODE.findall(heading)):
        globs = re.findall(r"[^,;\s]+", heading)
        if not all(
            re.search(r"[/*]|\.\w", glob) and not re.search(r"""[`"'\u2018-\u201d]""", glob) for glob in globs
        ):
            return ()
    globs = [glob.strip() for listed in globs for glob in listed.split(",")]
    if any(not glob.strip("./") or re.search(r"[\\{}]|^!", glob) for glob in globs):
        return ()
    return tuple(dict.fromkeys(globs))


def _lesson(scope: tuple[str, ...], lines: Sequence[str], span: range) -> Lesson:
    whole = _BULLET.sub("", "\n".join(lines[span.start : span.stop]), count=1)
    text = " ".join(without_invisible(_COMMENT.sub(lambda found: found[1] or "", whole)).split())
    evidence = tuple(link for found in _EVIDENCE.findall(text) for link in _LINK.findall(found))
    return Lesson(scope, _EVIDENCE.sub("", text).strip(), evidence, span)
