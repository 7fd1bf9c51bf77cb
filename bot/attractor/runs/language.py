"""The language reference for models that write pipelines, made of the manual's own pages and the registry."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from attractor.agent.tool import AnyTool, Arguments, ToolError
from attractor.engine.nodes import NodeType, Visit
from attractor.graph import attribute_rules, values
from attractor.record.templates import Templates

_MANUAL = Path(__file__).with_name("manual")
"""A link to docs/, whose pages a wheel holds as files."""
_BRIEF = "in-brief"
_OTHER_PAGES = ("proofs", "probes")
_LINK = re.compile(r"\[([^\[\]\n]+)\]\((?!http)([^()#\s]*+)#?([^()\s]*)\)")


class ReadReference(Arguments):
    """Read one topic of the pipeline language's reference."""

    topic: str = Field("", description="Leave it out for the list of topics.")


class Topic(NamedTuple):
    title: str
    text: str


def brief() -> str:
    return _LINK.sub(r"\1", _sections()[_BRIEF].text.partition("\n")[2]).strip()


LANGUAGE_VARIABLES: dict[str, Callable[[Visit], str]] = {"language.brief": lambda visit: brief()}


def topics(types: Mapping[str, NodeType], tools: Sequence[AnyTool]) -> dict[str, Topic]:
    """By name. A link leads to the file NAME.md of another topic, or else is plain text."""
    pages = {name: topic for name, topic in _sections().items() if name != _BRIEF}
    homes = {
        _slug(heading): name
        for name, topic in pages.items()
        for heading in re.findall(r"^#+ (.*)", topic.text, re.MULTILINE)
    }
    for name in _OTHER_PAGES:
        text = _page(name)
        pages[name] = Topic(text.partition("\n")[0].lstrip("# "), text)

    def relinked(own: str, text: str) -> str:
        def link(found: re.Match[str]) -> str:
            page = found[2].removesuffix(".md") or (own if own in _OTHER_PAGES else "pipelines")
            home = homes.get(found[3]) if page == "pipelines" else page if page in _OTHER_PAGES else None
            return f"[{found[1]}]({home}.md)" if home and home != own else found[1]

        return _LINK.sub(link, text)

    templates = Templates(__file__, wanted=_wanted)
    shared = {
        "the graph": attribute_rules.GRAPH_ATTRIBUTES,
        "any node": attribute_rules.NODE_ATTRIBUTES,
        "an edge": attribute_rules.EDGE_ATTRIBUTES,
    }
    listed = templates.render("attributes", shared=shared, drawing=attribute_rules.DRAWING, types=types)
    return {name: Topic(title, relinked(name, text)) for name, (title, text) in pages.items()} | {
        "attributes": Topic("Every node type and attribute, with the values that it takes", listed),
        "tools": Topic("Every tool that a node can name", templates.render("tools", tools=tools)),
    }


def topic_named(name: str, every: Mapping[str, Topic]) -> str:
    listing = "\n".join(f"{key}: {topic.title}" for key, topic in every.items())
    if topic := every.get(_slug(name.strip().removesuffix(".md"))):
        return topic.text
    if name.strip():
        raise ToolError(f"There is no such topic. These are the topics:\n{listing}")
    return listing


def _page(name: str) -> str:
    return (_MANUAL / f"{name}.md").read_text(encoding="utf-8")


def _sections() -> dict[str, Topic]:
    sections = {}
    for text in re.split(r"^(?=## )", _page("pipelines"), flags=re.MULTILINE)[1:]:
        headings = re.findall(r"^##+ (.*)", text, re.MULTILINE)
        sections[_slug(headings[0])] = Topic("; ".join(headings), text.strip())
    return sections


def _slug(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


def _wanted(reader: values.Reader) -> str:
    """What a reader says that it expects, when it is given nonsense."""
    if reader is values.fidelity:
        return ", ".join(values.FIDELITIES)
    try:
        reader("?")
    except ValueError as wanted:
        return str(wanted)
    return "names, with commas between them" if reader is values.names else "text"
