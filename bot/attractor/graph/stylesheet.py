"""`model_stylesheet`: rules in the manner of CSS that choose each node's model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from attractor.graph.model import Graph, Node
from attractor.graph.spellings import respelled_setting

PROPERTIES = ("llm_model", "llm_provider", "reasoning_effort")
REMEDY = "Write rules such as: .review { llm_model: NAME; reasoning_effort: high; }"

_STYLED_TYPES = ("codergen", "parallel.fan_in")
_FAMILIES = {
    "anthropic": re.compile(r"claude|(?:opus|sonnet|haiku)\b"),
    "openai": re.compile(r"gpt(?!-oss)|chatgpt|codex|o\d"),
    "gemini": re.compile(r"gemini"),
}

_BLANK = re.compile(r"(?>(?:\s+|/\*.*?\*/|//[^\n]*)*)", re.DOTALL)
_SELECTOR = re.compile(r"\*|[.#]?[\w-]+")
_PROPERTY = re.compile(r"[\w-]+")
_VALUE = re.compile(r""""[^"]*"|'[^']*'|[^\s;{}"']+""")


@dataclass(frozen=True)
class Rule:
    selector: str
    settings: dict[str, str]

    @property
    def specificity(self) -> int:
        return {"*": 0, ".": 2, "#": 3}.get(self.selector[0], 1)


def provider_of(model_name: str) -> str | None:
    """By the name's family. None for a model that many providers serve, or that is not known."""
    name = model_name.strip().lower()
    return next((provider for provider, family in _FAMILIES.items() if family.match(name)), None)


def parse_stylesheet(text: str) -> list[Rule]:
    """Raises ValueError, saying what is wrong, for a broken one."""
    reader = _Reader(text)
    rules: list[Rule] = []
    while not reader.ended:
        selectors = [reader.expect(_SELECTOR, "a selector")]
        while reader.skip(","):
            selectors.append(reader.expect(_SELECTOR, "a selector"))
        reader.expect(re.compile("{"), '"{"')
        settings = dict(_settings(reader))
        rules += (Rule(selector, settings) for selector in selectors)
    return rules


def _settings(reader: "_Reader") -> Iterator[tuple[str, str]]:
    while not reader.skip("}"):
        if not reader.skip(";"):
            name = reader.expect(_PROPERTY, 'a property or "}"')
            reader.expect(re.compile(":"), f'":" after {name}')
            value = reader.expect(_VALUE, f"a value for {name}")
            yield respelled_setting(name.lower(), value[1:-1] if value[0] in "\"'" else value)


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._move_to(0)

    def _move_to(self, position: int) -> None:
        blank = _BLANK.match(self._text, position)
        self._at = blank.end() if blank else position

    @property
    def ended(self) -> bool:
        return self._at == len(self._text)

    def skip(self, mark: str) -> bool:
        if found := self._text.startswith(mark, self._at):
            self._move_to(self._at + len(mark))
        return found

    def expect(self, pattern: re.Pattern[str], wanted: str) -> str:
        if found := pattern.match(self._text, self._at):
            self._move_to(found.end())
            return found[0]
        rest = self._text[self._at : self._at + 40].partition("\n")[0].strip()
        raise ValueError(f"expected {wanted}, but " + (f'found "{rest}".' if rest else "it ends."))


_Rank = tuple[int, int]
"""A setting's specificity, then its place in the stylesheet. The highest wins."""

_FROM_GRAPH, _FROM_DEFAULTS, _FROM_NODE = (-1, 0), (4, 0), (5, 0)


def apply_stylesheet(graph: Graph) -> None:
    try:
        rules = parse_stylesheet(graph.attributes.get("model_stylesheet", ""))
    except ValueError:
        rules = []  # lint reports it
    offers: dict[tuple[str, str], tuple[_Rank, str]] = {}
    for name in PROPERTIES:
        if value := graph.attributes.get(name):
            offers["*", name] = (_FROM_GRAPH, value)
        for place, rule in enumerate(rules):
            if value := rule.settings.get(name):
                selector = rule.selector if rule.selector[0] == "#" else rule.selector.lower()
                offers[selector, name] = ((rule.specificity, place), value)
    for node in graph.nodes.values():
        if node.type in _STYLED_TYPES:
            _style(node, offers)


def _selectors(node: Node) -> set[str]:
    shape = node.attributes.get("shape") or ("box" if node.type == "codergen" else "tripleoctagon")
    shapes = (shape, node.written.get("shape", ("", shape))[1])
    return {"*", f"#{node.id}", *map(str.lower, shapes), *(f".{name.lower()}" for name in node.classes)}


def _style(node: Node, offers: dict[tuple[str, str], tuple[_Rank, str]]) -> None:
    ranks: dict[str, _Rank] = {}
    for name in PROPERTIES:
        if node.attributes.get(name):
            ranks[name] = _FROM_DEFAULTS if name in node.inherited else _FROM_NODE
        elif offered := [offers[key, name] for key in _selectors(node) if (key, name) in offers]:
            ranks[name], node.attributes[name] = max(offered)
            node.inherited.add(name)
    # A provider that was chosen for a more general model must not be sent another maker's.
    maker = provider_of(node.attributes.get("llm_model", ""))
    provider = node.attributes.get("llm_provider", "").lower()
    if maker and provider in _FAMILIES and ranks["llm_provider"] < ranks["llm_model"]:
        node.attributes["llm_provider"] = maker
