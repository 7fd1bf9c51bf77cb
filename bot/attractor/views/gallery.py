"""What a named pipeline is for, takes and proves. It is all read from the graph, so it can't go stale."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from textwrap import fill

from attractor.graph import values
from attractor.graph.attribute_rules import GRAPH_ATTRIBUTES
from attractor.graph.build import build_graph
from attractor.graph.model import Graph, GraphError
from attractor.graph.params import required_params
from attractor.record.secrets import Secrets
from attractor.record.templates import Templates
from attractor.runs.sources import Shelf, beside
from attractor.views import markdown
from attractor.views.lines import Line, Span, indented, one_line
from attractor.views.mermaid import as_mermaid
from attractor.views.picture import picture_of

_OPENING_COMMENT = re.compile(r"\s*(?://|/\*|#)[\s/*#=-]*(\w.*?)(?<!\s)\s*(?:\*/.*)?$", re.MULTILINE)
_FURTHER_LINES = re.compile(r"(?:\r?\n//[ \t]*\w.*)*")
_LONGEST_TEXT = 600
_templates = Templates(__file__, code=markdown.code)


@dataclass(frozen=True)
class Exhibit:
    name: str
    origin: str
    description: str
    params: dict[str, str | None]
    """Each with its default, or None if it must be given."""
    proves: str
    drawing: str
    """In Mermaid. Empty unless it was asked for."""

    @property
    def usage(self) -> str:
        required = (f" --param {name}=…" for name, default in self.params.items() if default is None)
        return f"attractor run {self.name}{''.join(required)}"

    @property
    def takes(self) -> str:
        return ", ".join(
            name if default is None else f"[{name}={default}]" if default else f"[{name}]"
            for name, default in self.params.items()
        )


def exhibit_of(shelf: Shelf, name: str, secrets: Secrets, drawn: bool = False) -> Exhibit:
    path = f"{name}.dot"
    origin, text = "repository" if path in shelf.own else "shipped", shelf.read(path) or ""
    try:
        graph = build_graph(text, path, lambda other: shelf.read(beside(path, other)))
    except GraphError:
        return Exhibit(name, origin, "It has a syntax error, which `attractor lint` shows.", {}, "", "")
    return Exhibit(
        name,
        origin,
        one_line(_opening_comment(text) or graph.attributes.get("goal", ""), _LONGEST_TEXT),
        _params(graph),
        one_line(graph.attributes.get("proves", ""), _LONGEST_TEXT),
        as_mermaid(picture_of(graph, secrets)) if drawn else "",
    )


def exhibit_for_terminal(exhibit: Exhibit, width: int) -> Iterator[Line]:
    yield [Span(one_line(exhibit.name), "bold cyan"), Span(f"  {exhibit.origin}", "dim")]
    yield [indented(fill(exhibit.description, width - 2))]
    parts = {
        "Code proves": fill(exhibit.proves, width - 2),
        "Params": one_line(exhibit.takes, _LONGEST_TEXT),
        "To run it": one_line(exhibit.usage, _LONGEST_TEXT),
        "Its graph, in Mermaid": exhibit.drawing,
    }
    for heading, text in parts.items():
        if text:
            yield from ([], [Span(heading, "bold")], [indented(text)])


def gallery_page(documented: Collection[str]) -> str:
    """docs/gallery.md. `documented` are the pipelines that have a page of their own."""
    shelf = Shelf({})
    shipped = (exhibit_of(shelf, name, Secrets(), drawn=True) for name in shelf.names())
    shown = [exhibit for exhibit in shipped if exhibit.proves]
    return _templates.render("gallery", exhibits=shown, documented=documented) + "\n"


def _opening_comment(text: str) -> str:
    if not (first := _OPENING_COMMENT.match(text)):
        return ""
    further = _FURTHER_LINES.match(text, first.end())
    return first[1] + (further[0].replace("\n//", " ") if further else "")


def _params(graph: Graph) -> dict[str, str | None]:
    """An attribute of the graph's own is a param's default."""
    declared = values.names(graph.attributes.get("params", ""))
    own = [key for key in graph.attributes if key not in GRAPH_ATTRIBUTES]
    required = required_params(graph)
    optional = {name: graph.attributes.get(name) for name in (*declared, *own) if name not in required}
    return dict.fromkeys(required) | optional
