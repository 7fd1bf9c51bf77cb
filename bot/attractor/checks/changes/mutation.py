"""Small faults that can be planted in a line of code. Pure."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from hashlib import sha256
from itertools import chain, zip_longest
from typing import NamedTuple

from attractor.checks.changes.source import HIDDEN, code_of
from attractor.checks.suites.layout import SCRIPTS

_OPPOSITES = {"==": "!=", "===": "!==", "<": ">=", ">": "<=", "&&": "||", "+": "-", "+=": "-="}
_OPPOSITES |= {"and": "or", "is not": "is", "not in": "in", "True": "False", "true": "false", "min": "max"}
_OPPOSITES |= {other: one for one, other in _OPPOSITES.items()} | {"*": "+", "/": "*", "//": "*", "%": "*"}
_OPERATOR = r"(?<= )(?:[!=]==?|[<>]=?|&&|\|\||[-+]=?|[*%]|//?)(?= )"
# A loop that never ends tells nothing, and a test has no business with a declaration or with what is logged.
_LEFT_ALONE = re.compile(
    r"\s*(?:(?:while|for|import|from|(?:async )?def|class|func|fn|type|interface|assert)\b|@"
    r"|(?:self\.)?_?(?:log|logger|logging|debug)\b)"
)
_LONGEST_LINE = 400

_Rule = tuple[str, Callable[[str], str]]
"""A pattern, whose last group or else whose whole match is rewritten by the function."""

_ANYWHERE: list[_Rule] = [
    (_OPERATOR, _OPPOSITES.__getitem__),
    (r"\b(?:[Tt]rue|[Ff]alse)\b|\b(?:min|max)(?=\()", _OPPOSITES.__getitem__),
    (r"(?<![\w.])(?:0|[1-9]\d{0,8})(?![\w.])", lambda number: str(int(number) + 1)),
]
_PYTHON: list[_Rule] = [
    (r"\b(?:and|or|is not|not in|is)\b", _OPPOSITES.__getitem__),
    (r"^\s*(?:el)?if (.+):\s*$", "not ({})".format),
    (r"^\s*return (?!None\b|False\b)(.*\S)", lambda _: "None"),
    (r"^\s*return (None)\s*$", lambda _: "True"),
    (r"^\s*(raise\b.*\S|[\w.]+\(.*\)|\w+[.\[][\w.\[\]\0]* = .*[^,\s])\s*$", lambda _: "pass"),
]
_BRACES: list[_Rule] = [(r"\bif (.+) \{\s*$", "(!({}))".format)]
_SCRIPT: list[_Rule] = [
    (r"\breturn (?!undefined\b|null\b|false\b)([^;]*[^;\s])(?=;?\s*$)", lambda _: "undefined"),
    (r"\breturn (undefined|null)(?=;?\s*$)", lambda _: "true"),
    (r"^\s*(throw\b.*\S|(?:await )?[\w$.]+\(.*\);|this\.[\w$.]+ = .*;)\s*$", lambda _: ";"),
]
_GO: list[_Rule] = [(r"^\s*return (?:.*, )?(err|(?:errors|fmt)\.\w+\(.*\))\s*$", lambda _: "nil")]


class Mutant(NamedTuple):
    path: str
    line: int
    old: str
    new: str

    def planted_in(self, text: str) -> str:
        lines = text.split("\n")
        lines[self.line - 1] = self.new
        return "\n".join(lines)


def mutants(path: str, text: str, chosen: Collection[int]) -> Iterator[Mutant]:
    """Each changes code, and no comment or string. Not each will compile."""
    own = _SCRIPT if path.endswith(SCRIPTS) else _GO if path.endswith(".go") else []
    rules = [*_ANYWHERE, *(_PYTHON if path.endswith(".py") else [*_BRACES, *own])]
    for number, (line, code) in enumerate(zip(text.split("\n"), code_of(path, text), strict=True), 1):
        # What ends in a string may go on in the next line, where space at its end is no harmless change.
        is_open = code.rstrip().endswith("\\") or (code.endswith(HIDDEN) and line.rstrip()[-1:] not in "\"'`")
        if number not in chosen or len(line) > _LONGEST_LINE or is_open or _LEFT_ALONE.match(code):
            continue
        for pattern, rewrite in rules:
            for found in re.finditer(pattern, code):
                start, end = found.span(found.lastindex or 0)
                if sum(map(code[start:end].count, "([{")) == sum(map(code[start:end].count, ")]}")):
                    yield Mutant(path, number, line, line[:start] + rewrite(line[start:end]) + line[end:])


def spread(found: Collection[Mutant]) -> list[Mutant]:
    """One for each line before a second for any. The order is fixed, so another round draws no easier lot."""
    by_line = defaultdict(list)
    for mutant in sorted(set(found), key=lambda one: sha256(ascii(one).encode()).digest()):
        by_line[mutant.path, mutant.line].append(mutant)
    return list(filter(None, chain.from_iterable(zip_longest(*by_line.values()))))
