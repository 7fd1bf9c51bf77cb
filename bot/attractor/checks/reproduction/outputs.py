"""Reads what commands printed. Pure."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import lru_cache

EXCERPT = 1_500
SOURCE = "py|[cm]?[jt]sx?|go|rs|java|kt|scala|rb|pl|pm|lua|sh|bash|c|cc|cpp|cs|swift|exs?"
"""A pattern for the suffixes of files that are run, and not only read."""

_LIBRARY = re.compile(r"(?<![\w./-])(?:\.\.)*/[^\s\"':]{0,500}?/(?=lib(?:64)?/python\d)")
_GUTTER = re.compile(r"^(?:>\s*+)?(?:\d*+\s*+[|│])?")
_FRAME = re.compile(
    rf'File "|at \S.*(:\d+|<anonymous>)|.*(\.({SOURCE})|node:\S{{1,100}}):\d+(:\d+)?\)?(: in \S+|:)?$|[\W_]*$'
)
_TIMES = (
    (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.,]*|\b\d\d:\d\d:\d\d[\d.,]*", "TIME"),
    (
        r"(\b(in|took|[Dd]uration|Time:?|transform|setup|collect|tests?|environment|prepare|import) +|[(\t])"
        r"\d+(\.\d+)? ?(ns|µs|us|ms|s|secs?|seconds?)\b|duration_ms:? [\d.]+| \d+ms$",
        " TIME",
    ),
)
_CHANCE = (
    (r"\b0x[0-9a-fA-F]{6,}|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "ID"),
    (r"\(node:\d+\)|goroutine \d+|\(\d+\)(?= panicked)|\b(pid|seed)\W{1,2}\d+", "ID"),
    (r"/tmp/[^\s'\"]*", "TEMP"),
    (r"([=_-])\1{2,}", r"\1"),
)
_PLACES = (
    *_CHANCE,
    (rf"(\.(?:{SOURCE}))(:\d+(:\d+)?|\(\d+,\d+\))", r"\1"),
    (r"\bline \d+", "line"),
)
_NEEDS_A_PACKAGE = (
    r"ModuleNotFoundError|No module named|Cannot find (module|package)|MODULE_NOT_FOUND|command not found"
    r"|no required module provides|can't find crate|cannot load such file|error while loading shared"
)
_BROKEN = re.compile(
    rf"{_NEEDS_A_PACKAGE}|\b(Import|Syntax|Indentation|Tab|Name|Reference)Error(: \S|'?$)|syntax error"
    r"|module '\S+' has no attribute|is not a function|unexpected keyword argument|positional arguments?\b"
    r"|ERROR collecting|fixture '\w+' not found|no tests ran|No tests? (files )?found|can't open file"
    r"|\[(build|setup) failed\]|could not compile|error\[E\d+\]|error TS\d+|COMPILATION ERROR"
    r"|not a git repository|No space left on device|Read-only file system|Network is unreachable"
    r"|Temporary failure in name resolution|EAI_AGAIN"
)
_CODE = re.compile(r"\w\(|\b(assert|raise|throw) ")
_CANNOT_RUN = (126, 127)
_DIAGNOSTIC = re.compile(r"\.\w+(:\d+|\(\d+,\d+\))|^\s*\d+:\d+\s|^\W*(error|warn|would reformat)", re.I)
_CRASH = re.compile(r"\s*(at |File \"|error\b|node:)", re.I)
_LONGEST_LINE = 2_000


@dataclass(frozen=True)
class Seen:
    exit_code: int | None
    """None if it took too long."""
    output: str
    built: bool = True
    """If not, this is the build's failure, and the command was never run."""

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


def without_places(text: str, checkouts: Sequence[str], others: Sequence[str]) -> str:
    """A run holds no absolute path, and a reader has no use for the runner's."""
    for place in sorted({*checkouts, *others} - {"", "/"}, key=len, reverse=True):
        start = rf"(?:file://|(?<![\w./-])){re.escape(place)}"
        if place in checkouts:
            text = re.sub(rf"{start}/", "", text)
        text = re.sub(rf"{start}(?![\w.-])", "." if place in checkouts else "…", text)
    return _LIBRARY.sub("…/", text)


@lru_cache(maxsize=16)
def said(output: str, script: str) -> Sequence[str]:
    """The lines, less those in which a traceback or a test runner only quotes the script."""
    own = {line.strip() for line in script.split("\n")}
    return [
        line for line in output.split("\n") if (bare := _bare(line)) not in own and not _inline(bare, script)
    ]


def shows(seen: Seen, script: str, symptom: str) -> bool:
    words = " ".join(" ".join(said(seen.output, script)).split())
    return bool(seen.exit_code) and " ".join(symptom.split()) in words


def breakage(seen: Seen, script: str) -> Sequence[str]:
    """The lines that say that the script, or the code under it, could not even be run."""
    lines = said(seen.output, script)
    if not seen.built or seen.exit_code in _CANNOT_RUN:
        return lines or [""]
    return [line for line in lines if _BROKEN.search(line)]


def lacks_a_package(seen: Seen) -> bool:
    return bool(re.search(_NEEDS_A_PACKAGE, seen.output))


def gist(seen: Seen, script: str, changed: Container[str], exact_in: str) -> frozenset[str]:
    """What two runs have in common if they failed alike. `changed` are source lines that may be quoted.

    On a line that holds `exact_in`, a time may be the very result that is wrong, and is kept.
    """
    kept = {f"exit {seen.exit_code}"}
    for line in (_bare(line)[:_LONGEST_LINE] for line in said(seen.output, script)):
        if exact_in and exact_in in line:
            kept.add(_steady(line, _PLACES))
        elif line not in changed and not _FRAME.match(line):
            kept.add(_steady(line, _PLACES + _TIMES))
    return frozenset(kept)


def diagnostics(output: str) -> Counter[str]:
    """A linter's or a compiler's complaints, whichever lines they have moved to."""
    lines = (line[:_LONGEST_LINE] for line in output.split("\n"))
    return Counter(
        re.sub(r"\d+", "0", _steady(line, _PLACES + _TIMES)) for line in lines if _DIAGNOSTIC.search(line)
    )


def steady(line: str, across_edits: bool) -> str:
    """Without what differs from one run to the next. `across_edits` also leaves out line numbers."""
    return _steady(line, (_PLACES if across_edits else _CHANCE) + _TIMES)


def did_its_work(linter: Seen) -> bool:
    """Of one that failed: whether it complained of the code, and didn't only crash or fail to start."""
    return not breakage(linter, "") and not all(map(_CRASH.match, diagnostics(linter.output)))


def excerpt(output: str, around: str = "") -> str:
    """The end, or else the part that holds `around`."""
    start = max(len(output) - EXCERPT, 0)
    if 0 <= (found := output.rfind(around)) < start:
        start = max(found - EXCERPT // 2, 0)
    part = output[start : start + EXCERPT]
    return ("[…]" if start else "") + part + ("[…]" if start + EXCERPT < len(output) else "")


def _inline(line: str, script: str) -> bool:
    """Whether it is code from within a line of the script, and not words that the script prints."""
    return line in script and bool(_CODE.search(line)) and any(mark in line for mark in "\"'`")


def _bare(line: str) -> str:
    return _GUTTER.sub("", line.strip(), count=1).strip()


def _steady(line: str, varying: Sequence[tuple[str, str]]) -> str:
    """Without what differs from one run to the next, or when code moves."""
    for pattern, stand_in in varying:
        line = re.sub(pattern, stand_in, line)
    return " ".join(line.split())
