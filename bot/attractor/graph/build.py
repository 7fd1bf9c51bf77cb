"""Gives a parsed graph its meaning: node types, classes, models, and the files that it refers to."""

import re
from collections.abc import Callable
from functools import cache

from attractor.graph.dot import read_dot
from attractor.graph.model import SHAPES, TERMINAL_IDS, Graph, Node
from attractor.graph.spellings import respell, respell_variables
from attractor.graph.stylesheet import apply_stylesheet
from attractor.graph.values import names

ReadFile = Callable[[str], str | None]
"""Gives the text of a file named relative to the graph, or None if it is absent."""

_FROM_FILE = ("prompt", "brief", "expect")
_FILE_REFERENCE = re.compile(r"@(\S+)")


def build_graph(source: str, file: str, read_file: ReadFile = lambda name: None) -> Graph:
    graph = read_dot(source, file)
    respell(graph)
    _give_types(graph)
    read_file = cache(read_file)
    for node in graph.nodes.values():
        node.classes[:0] = names(node.attributes.get("class", ""))
        _inline_files(node, read_file)
    respell_variables(graph)
    apply_stylesheet(graph)
    return graph


def _give_types(graph: Graph) -> None:
    for node in graph.nodes.values():
        shape = node.attributes.get("shape") or "box"
        node.type = node.attributes.get("type") or SHAPES.get(shape.lower(), "")
    marked = {node.type for node in graph.nodes.values()}
    for node in graph.nodes.values():
        terminal = TERMINAL_IDS.get(node.id.lower())
        if terminal and (terminal not in marked or not node.declared):
            node.type = terminal


def _inline_files(node: Node, read_file: ReadFile) -> None:
    for key in _FROM_FILE:
        if reference := _FILE_REFERENCE.fullmatch(node.attributes.get(key, "").strip()):
            text = read_file(reference[1])
            if text is None:
                node.absent_files.append(reference[1])
            else:
                node.attributes[key] = text
