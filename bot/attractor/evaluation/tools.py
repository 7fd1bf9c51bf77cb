"""The tools that this release gives to models. A transcript holds only their names."""

from functools import cache

from attractor.graph.values import Reader
from attractor.llm.model import ToolSpec
from attractor.runs.registry import Extensions, node_types


@cache
def built_in(name: str) -> ToolSpec | None:
    try:
        tools = _reader()(name)
    except ValueError:
        return None
    assert isinstance(tools, list)
    return next((tool.spec for tool in tools), None)


@cache
def _reader() -> Reader:
    return node_types(Extensions())["codergen"].attributes["tools"]
