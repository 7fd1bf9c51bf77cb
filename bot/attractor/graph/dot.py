"""Reads DOT syntax: all that the Attractor grammar or an ordinary Graphviz digraph allows."""

import re
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise, product
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from attractor.graph.model import Diagnostic, Edge, Graph, GraphError, Node, Place
from attractor.graph.values import Attributes

MAX_CHARACTERS = 2_000_000
MAX_NESTING = 32
MAX_NODES = 20_000
MAX_EDGES = 100_000
MAX_ATTRIBUTES = 200
MAX_ID_BYTES = 80
MAX_EXPANDED = 10_000_000
"""Characters in all attributes, once each node and edge has its own copy of those that it shares."""

_SMALLEST_ATTRIBUTE = 20
_SURROGATE = re.compile("[\ud800-\udfff]")

_GRAMMAR = r"""
start: "strict"i? DIGRAPH _name? body
body: LBRACE (_statement ";"?)* "}"
_statement: defaults | setting | chain
defaults: (GRAPH | NODE | EDGE) attributes
setting: _name "=" value
chain: _end ("->" _end)* attributes?
_end: nodes | subgraph
nodes: node ("," node)*
node: _name (":" _name)*
subgraph: ("subgraph"i _name?)? body
attributes: ("[" (setting ("," | ";")?)* "]")+
value: BARE | HTML | STRING ("+" STRING)*
_name: ID | STRING

DIGRAPH: "digraph"i
GRAPH: "graph"i
NODE: "node"i
EDGE: "edge"i
LBRACE: "{"
ID: /-?[\w.](?:[\w.]|-(?![->]))*/i
BARE: /[\w.$@*#-](?:[\w.:$@*%-]|\/(?![\/*]))*/
STRING: /"(?:[^"\\]++|\\.)*"/s
HTML: /<(?:[^<>]++|<[^<>]*+>)*>/

%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*.*?\*\//s
%ignore /^#[^\n]*/m
"""

_ESCAPES = {'"': '"', "\\": "\\", "n": "\n", "t": "\t", "\n": ""}
_NESTING = {"LBRACE": 1, "RBRACE": -1}
_EXPECTED = {
    "RSQB": '"]"',
    "RBRACE": '"}"',
    "EQUAL": '"="',
    "BARE": "a value",
    "ID": "a name",
    "LBRACE": '"{"',
}

Syntax = Any
"""A tree or a token. The grammar fixes which of them stands where."""


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def read_dot(source: str, file: str) -> Graph:
    """The graph as written, with subgraphs flattened and defaults applied."""
    reader = _Reader(file)
    if len(source) > MAX_CHARACTERS:
        raise reader.too_much(Place(1, 1), f"{MAX_CHARACTERS:,} characters")
    source = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not source.strip():
        raise reader.error(Place(1, 1), "the file is empty.", 'A pipeline begins with "digraph NAME {".')
    if found := _SURROGATE.search(source):
        lines = source[: found.end()].split("\n")
        raise reader.error(Place(len(lines), len(lines[-1])), "this is not text.", "Save the file as UTF-8.")
    try:
        return reader.graph(reader.parse(source))
    except UnexpectedCharacters as error:
        cause = _stray_character(source[error.pos_in_stream or 0 :])
        raise reader.error(Place(error.line, error.column), *cause) from None
    except UnexpectedToken as error:
        raise reader.error(_place(error.token), *_stray_token(error)) from None


def _stray_character(rest: str) -> tuple[str, str]:
    """The cause and the remedy."""
    if rest.startswith('"'):
        return "this string is never closed.", 'Add the closing quote, and write a quote inside it as \\".'
    if rest.startswith("/*"):
        return "this comment is never closed.", 'Add "*/".'
    if rest.startswith("--"):
        return '"--" is an undirected edge.', 'Write "->".'
    return f"unexpected {rest[0]!r}.", "Put text that holds it in double quotes."


def _stray_token(error: UnexpectedToken) -> tuple[str, str]:
    if "DIGRAPH" in error.expected:
        return 'a pipeline begins with "digraph NAME {".', ""
    if error.token.startswith("--"):
        return _stray_character(error.token)
    accepted = error.accepts or error.expected
    wanted = [words for name, words in _EXPECTED.items() if name in accepted]
    if not wanted:
        return (
            f'unexpected "{error.token[:40]}" after the graph.',
            "A file holds one digraph: check the braces.",
        )
    found = "the file ends" if error.token.type == "$END" else f'found "{error.token[:40]}"'
    return f"expected {' or '.join(wanted)}, but {found}.", ""


def _place(token: Token) -> Place:
    return Place(token.line or 1, token.column or 1)


def _text(token: Token) -> str:
    if token.type == "STRING":
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), token[1:-1], flags=re.DOTALL)
    return token[1:-1] if token.type == "HTML" else str(token)


def _key(token: Token) -> str:
    """In lower case, but for the name of a value that is handed to a child graph."""
    prefix, dot, name = _text(token).partition(".")
    return prefix.lower() + dot + (name if prefix.lower() in ("context", "var") else name.lower())


@dataclass
class _Scope:
    nested: bool = False
    in_edge: bool = False
    node: Attributes = field(default_factory=Attributes)
    edge: Attributes = field(default_factory=Attributes)
    graph: Attributes = field(default_factory=Attributes)
    local: Attributes = field(default_factory=Attributes)
    """The node defaults that subgraphs set. Only these reach a node that was declared earlier."""
    members: dict[str, Place] = field(default_factory=dict)


class _Reader:
    def __init__(self, file: str) -> None:
        self._file = file
        self._nodes: dict[str, Node] = {}
        self._edges: list[Edge] = []
        self._expanded = 0

    def error(self, place: Place, message: str, fix: str, rule: str = "syntax") -> GraphError:
        return GraphError(self._file, [Diagnostic(rule, "error", message, place, fix)])

    def too_much(self, place: Place, limit: str) -> GraphError:
        return self.error(place, f"this passes the limit of {limit}.", "Make the pipeline smaller.", "limit")

    def parse(self, source: str) -> Syntax:
        parser: Any = _parser().parse_interactive(source)
        depth = -1
        try:
            for token in parser.iter_parse():
                depth += _NESTING.get(token.type, 0)
                if depth > MAX_NESTING:
                    raise self.too_much(_place(token), f"{MAX_NESTING} nested subgraphs")
        except UnexpectedToken as error:
            error.interactive_parser = parser  # lark needs it to tell exactly what could have come next
            raise
        return parser.resume_parse()

    def graph(self, tree: Syntax) -> Graph:
        keyword, *name, body = tree.children
        scope = _Scope()
        self._body(body, scope)
        return Graph(_text(name[0]) if name else "", scope.graph, self._nodes, self._edges, _place(keyword))

    def _body(self, body: Syntax, scope: _Scope) -> None:
        for statement in body.children[1:]:
            if statement.data == "chain":
                self._chain(statement.children, scope)
            elif statement.data == "setting":
                self._set(scope.graph, [statement])
            else:
                kind, attributes = statement.children
                self._set(getattr(scope, kind.lower()), attributes.children)
                if scope.nested and kind.type == "NODE":
                    self._set(scope.local, attributes.children)

    def _set(self, attributes: Attributes, settings: list[Syntax]) -> Attributes:
        for setting in settings:
            key, value = setting.children
            attributes[_key(key)] = "".join(map(_text, value.children))
            if len(attributes) > MAX_ATTRIBUTES:
                raise self.too_much(_place(key), f"{MAX_ATTRIBUTES} attributes")
        return attributes

    def _chain(self, parts: list[Syntax], scope: _Scope) -> None:
        settings = parts.pop().children if parts[-1].data == "attributes" else []
        is_edge = len(parts) > 1
        ends = [self._end(part, scope, is_edge) for part in parts]
        if not is_edge and parts[0].data == "nodes" and (settings or not scope.in_edge):
            for name, place in ends[0].items():
                self._declare(self._nodes[name], place, scope, settings)
        attributes = self._set(Attributes(scope.edge), settings) if is_edge else Attributes()
        for sources, targets in pairwise(ends):
            for source, (target, place) in product(sources, targets.items()):
                if len(self._edges) == MAX_EDGES:
                    raise self.too_much(place, f"{MAX_EDGES:,} edges")
                self._edges.append(Edge(source, target, self._copy(attributes, place), place))

    def _copy(self, attributes: Attributes, place: Place) -> Attributes:
        sizes = (len(key) + len(value) for key, value in attributes.items())
        self._expanded += sum(max(size, _SMALLEST_ATTRIBUTE) for size in sizes)
        if self._expanded > MAX_EXPANDED:
            raise self.too_much(
                place, f"{MAX_EXPANDED:,} characters in the attributes of all nodes and edges"
            )
        return Attributes(attributes)

    def _declare(self, node: Node, place: Place, scope: _Scope, settings: list[Syntax]) -> None:
        defaults = scope.local if node.declared else scope.node
        if not node.declared:
            node.declared, node.place = True, place
        node.inherited |= defaults.keys() - node.attributes.keys()
        node.inherited -= {_key(setting.children[0]) for setting in settings}
        node.attributes = self._copy(self._set(Attributes(defaults | node.attributes), settings), place)

    def _end(self, part: Syntax, scope: _Scope, is_edge: bool) -> dict[str, Place]:
        """The nodes on one side of an arrow."""
        if part.data == "nodes":
            members = dict(self._mention(node.children[0]) for node in part.children)
        else:
            inner = _Scope(
                nested=True,
                in_edge=scope.in_edge or is_edge,
                node=Attributes(scope.node),
                edge=Attributes(scope.edge),
                local=Attributes(scope.local),
            )
            self._body(part.children[-1], inner)
            members = inner.members
            if derived := re.sub(r"[^a-z0-9-]", "", inner.graph.get("label", "").lower().replace(" ", "-")):
                for name in members:
                    self._nodes[name].classes.append(derived)
        scope.members.update(members)
        return members

    def _mention(self, token: Token) -> tuple[str, Place]:
        name, place = _text(token), _place(token)
        if name not in self._nodes:
            if len(self._nodes) == MAX_NODES:
                raise self.too_much(place, f"{MAX_NODES:,} nodes")
            if not 0 < len(name.encode()) <= MAX_ID_BYTES:
                raise self.error(
                    place, f"a node's id takes 1 to {MAX_ID_BYTES} bytes.", "Put the rest in label."
                )
            self._nodes[name] = Node(name, Attributes(), place)
        return name, place
