"""Which documents a change puts at risk, and which are likeliest to be wrong. Pure."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from math import log1p

from attractor.checks.drift.documents import MARKUP
from attractor.checks.suites.layout import is_test
from attractor.workspace.diff import FileDiff

_LARGEST_DIFF = 200_000
_MOST_CAUSES = 5
_FEW_DOCUMENTS = 5
_RARE_SHARE = 0.02

_TOKEN = re.compile(r"[\w./-]{3,200}")
_WRITTEN_AS_CODE = re.compile(r"\w[_./]\w|[a-z][A-Z]|^--")
_CODE = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)|`[^`\n]+`|^(?: {4}|\t)[^\n]*", re.MULTILINE | re.DOTALL)
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_FILE = re.compile(r"[\w.-]+(?:/[\w.-]+)+\.\w{1,5}")
_PROSE = re.compile(rf"{MARKUP}|\.txt$|(^|/)[^./]+$", re.IGNORECASE)
_READ_FIRST = re.compile(
    r"(^|/)(readme|agents|claude|contributing|install|quick-?start|getting[-_]started)[^/]*$", re.IGNORECASE
)
_NAMED_BY_ITS_DIRECTORY = ("__init__", "__main__", "index", "main", "mod", "lib")
_MEANINGLESS = frozenset(
    re.findall(
        r"\w+",
        """and are async await bool but can class const def elif else except export false for from func
        function has have import int let new nil none not null private public raise return self static str
        string that the this true try use var void was when while with you""",
    )
)


@dataclass(frozen=True)
class Risk:
    score: float
    causes: tuple[str, ...]
    """The changed files that the document mentions most."""


class Risks:
    """Is shown every document once, and keeps only what they share with the change."""

    def __init__(
        self, paths: Collection[str], changed: Iterable[FileDiff], is_document: Callable[[str], bool]
    ):
        self._paths = paths
        self._top = {path.partition("/")[0] for path in paths}
        self._near: dict[str, set[str]] = defaultdict(set)
        """Names in or around a change, with their files. They count where a document writes them as code."""
        self._words: dict[str, set[str]] = defaultdict(set)
        """The words of the changed lines. They count in prose too, if few documents use them."""
        self._seen: dict[str, tuple[float, set[str], set[str]]] = {}
        self._users: Counter[str] = Counter()
        for file in changed:
            self._note(file, is_document(file.path))

    def see(self, path: str, text: str) -> None:
        tokens = set(_TOKEN.findall(text))
        marked = "\n".join(found[0] for found in _CODE.finditer(text)) if _PROSE.search(path) else text
        code = _names({*_TOKEN.findall(marked), *filter(_WRITTEN_AS_CODE.search, tokens)})
        dead = sum(self._leads_nowhere(path, token.rstrip(".")) for token in tokens if "/" in token)
        first = 3 / (1 + path.count("/")) if _READ_FIRST.search(path) else 0
        named = code & self._near.keys()
        said = (_names(tokens) & self._words.keys()) - named if self._words else set()
        self._users.update(named | said)
        self._seen[path] = first + 2 * min(dead, 3) + log1p(len(code)) / 2, named, said

    def of(self, path: str) -> Risk:
        """Once all have been seen. A name that few documents use tells most."""
        score, named, said = self._seen[path]
        rare = max(_FEW_DOCUMENTS, _RARE_SHARE * len(self._seen))
        weights = [(4 / self._users[name], self._near[name]) for name in sorted(named)]
        weights += [(1 / n, self._words[word]) for word in sorted(said) if (n := self._users[word]) <= rare]
        files: dict[str, float] = defaultdict(float)
        for weight, sources in weights:
            for source in sources:
                files[source] += weight
        causes = sorted(files, key=lambda file: (-files[file], file))[:_MOST_CAUSES]
        return Risk(score + 3 * log1p(sum(weight for weight, _ in weights)), tuple(causes))

    def _note(self, file: FileDiff, is_document: bool) -> None:
        is_gone = file.status in ("deleted", "renamed")
        is_code = not (is_document or is_test(file.path) or re.search(MARKUP, file.path.lower()))
        near = _names({_stem(file.path), _stem(file.old_path)}) if is_code or is_gone else set()
        words: set[str] = set()
        for hunk in file.hunks if is_code and file.size <= _LARGEST_DIFF else ():
            edited = "\n".join(line[1:] for line in hunk.body.split("\n") if line.startswith(("+", "-")))
            near |= _names(set(_TOKEN.findall(f"{hunk.heading}\n{hunk.body}")))
            words |= _names({*_TOKEN.findall(edited), *_WORD.findall(edited)})
        for index, names in ((self._near, near), (self._words, words)):
            for name in names:
                if len(index[name]) < _MOST_CAUSES:
                    index[name].add(file.path)

    def _leads_nowhere(self, document: str, token: str) -> bool:
        if not _FILE.fullmatch(token) or token.partition("/")[0] not in self._top:
            return False
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(document), token))
        return token not in self._paths and beside not in self._paths


def _stem(path: str) -> str:
    directory, name = posixpath.split(path)
    stem = name.lstrip(".").partition(".")[0]
    return posixpath.basename(directory) or stem if stem in _NAMED_BY_ITS_DIRECTORY else stem


def _names(tokens: Iterable[str]) -> set[str]:
    """`--max-retries`, `MAX_RETRIES` and `options.maxRetries` all hold one name."""
    plain = " ".join(tokens).lower().translate(str.maketrans("./", "  ", "-_"))
    return {name for name in plain.split() if len(name) > 2 and not name.isdecimal()} - _MEANINGLESS
