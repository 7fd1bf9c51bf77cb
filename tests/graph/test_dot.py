import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.graph import dot
from attractor.graph.build import build_graph
from attractor.graph.model import GraphError
from tests.graph.corpus import REAL, needs_corpus


def graph_of(body):
    return build_graph(f"digraph {{{body}}}", "p.dot")


def refusal(source):
    with pytest.raises(GraphError) as raised:
        build_graph(source, "p.dot")
    return raised.value


def quoted(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def numbered(pattern, many):
    return " ".join(pattern.format(n) for n in range(many))


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("digraph { a }", ""),
        ("digraph Review{a;}", "Review"),
        ('strict DiGraph "two words" { a }', "two words"),
        ("\ufeffdigraph g {\r\n a\r\n}\r\n", "g"),
        ("# one\n// two\ndigraph /* three\n */ g { a // }\n} // four", "g"),
    ],
)
def test_a_graph_opens_in_any_way_that_graphviz_allows(source, name):
    graph = build_graph(source, "p.dot")
    assert (graph.name, list(graph.nodes)) == (name, ["a"])


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("[timeout=900s]", {"timeout": "900s"}),
        ("[x=-1, y=.5; z=true w=a-1.5:b,]", {"x": "-1", "y": ".5", "z": "true", "w": "a-1.5:b"}),
        ('[a.b=1, "c.d"=2]', {"a.b": "1", "c.d": "2"}),
        ("[x=1][y=2][x=3][]", {"x": "3", "y": "2"}),
        ("[Label=Hi]", {"label": "Hi"}),
        ("[node=1, graph=edge]", {"node": "1", "graph": "edge"}),
        ("[x=a/b// note\n]", {"x": "a/b"}),
        ('[x="a // b /* c */ {\n# d"]', {"x": "a // b /* c */ {\n# d"}),
        (r'[x="\"\n\t\\n\d"]', {"x": '"\n\t\\n\\d'}),
        ('[x="one \\\nline" + " more"]', {"x": "one line more"}),
        ("[label=<<b>bold</b>>]", {"label": "<b>bold</b>"}),
    ],
)
def test_attributes_are_read_as_written(written, read):
    assert graph_of(f"a {written}").nodes["a"].attributes == read


@pytest.mark.parametrize(
    ("body", "edges"),
    [
        ("a->b->c", "a>b b>c"),
        ("a -> {b c} -> d", "a>b a>c b>d c>d"),
        ("a, b -> c", "a>c b>c"),
        ("a:out:s -> b:n", "a>b"),
        ("a -> b a -> b", "a>b a>b"),
        ('run-tests->"node"', "run-tests>node"),
        ("nodes -> edges -> graphs -> subgraphs", "nodes>edges edges>graphs graphs>subgraphs"),
        ("subgraph s { a -> b } -> c", "a>b a>c b>c"),
    ],
)
def test_chains_and_groups_become_single_edges(body, edges):
    assert [f"{edge.source}>{edge.target}" for edge in graph_of(body).edges] == edges.split()


@pytest.mark.parametrize(
    ("body", "read"),
    [
        ("node [x=1] a", {"x": "1"}),
        ("node [x=1] a [x=2]", {"x": "2"}),
        ("a node [x=1]", {}),
        ("{ node [x=1] } a", {}),
        ("node [x=1, y=1] subgraph { node [x=2] { a } }", {"x": "2", "y": "1"}),
        ("a [x=1] a [y=2]", {"x": "1", "y": "2"}),
        ("a -> b node [x=1] a", {"x": "1"}),
        ("a node [shape=diamond] b { rank=same; a; b }", {}),
        ("a node [x=1] a [y=2]", {"y": "2"}),
        ("a [y=1] subgraph { node [x=2, y=2] a }", {"x": "2", "y": "1"}),
    ],
)
def test_node_defaults_reach_later_nodes_and_the_members_of_their_subgraph(body, read):
    assert graph_of(body).nodes["a"].attributes == read


def test_each_edge_of_a_chain_gets_its_attributes_over_the_defaults():
    graph = graph_of("edge [x=1, y=1] a -> b -> c [y=2] { edge [x=3] } c -> d")
    assert [edge.attributes for edge in graph.edges] == [{"x": "1", "y": "2"}] * 2 + [{"x": "1", "y": "1"}]


def test_a_subgraphs_settings_stay_out_of_the_graph():
    graph = graph_of('graph [goal="Ship"] rankdir=LR subgraph { goal="Other" label="Inner" }')
    assert graph.attributes == {"goal": "Ship", "rankdir": "LR"}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a", '1:1: a pipeline begins with "digraph NAME {"'),
        ("graph g { a }", '1:1: a pipeline begins with "digraph NAME {"'),
        ("digraph {\n  a -- b\n}", '2:5: "--" is an undirected edge'),
        ('digraph {\n  a [x="open]\n}', "2:8: this string is never closed"),
        ("digraph {\n  /* open\n}", "2:3: this comment is never closed"),
        ("digraph {\n  a [x=]\n}", '2:8: expected a value, but found "]"'),
        ("digraph {\n  a [x]\n}", '2:7: expected "=", but found "]"'),
        ("digraph {\n  a [x=1\n}", '3:1: expected "]" or a name, but found "}"'),
        ("digraph {\n  a -> \n}", '3:1: expected a name or "{", but found "}"'),
        ("digraph {\n  a", '2:3: expected "}"'),
        ("digraph {\n  a ? b\n}", "2:5: unexpected '?'"),
        ("digraph { a }\ndigraph { b }", '2:1: unexpected "digraph" after the graph'),
        ("digraph { a } }", '1:15: unexpected "}" after the graph'),
        ('digraph { "" }', "1:11: a node's id takes 1 to 80 bytes"),
        (f"digraph {{ {'é' * 41} }}", "1:11: a node's id takes 1 to 80 bytes"),
        ('digraph {\n "a\udcff" }', "2:4: this is not text"),
    ],
    ids=ascii,
)
def test_a_syntax_error_gives_the_place_and_the_cause(source, message):
    assert str(refusal(source)).startswith(f"p.dot:{message}")


GROUP = "{" + numbered("n{}", 320) + "}"
PAST_A_LIMIT = {
    "2,000,000 characters.": " " * dot.MAX_CHARACTERS,
    "32 nested subgraphs": "{" * 500_000,
    "20,000 nodes": numbered("n{}", dot.MAX_NODES + 1),
    "100,000 edges": f"{GROUP} -> {GROUP}",
    "200 attributes": f"a [{numbered('k{}=1', dot.MAX_ATTRIBUTES + 1)}]",
    "10,000,000 characters in": f"{GROUP} -> {GROUP} [{numbered('k{}=1', 100)}]",
    "10,000,000 characters in the": f"node [x={'y' * 100_000}] {GROUP}",
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_graph_past_a_limit_is_refused_with_the_limit(limit):
    [diagnostic] = refusal(f"digraph {{{PAST_A_LIMIT[limit]}}}").diagnostics
    assert diagnostic.rule == "limit"
    assert f"the limit of {limit}" in diagnostic.message


def test_a_graph_at_the_limits_is_read():
    node = f"{'a' * dot.MAX_ID_BYTES} [{numbered('k{}=1', dot.MAX_ATTRIBUTES)}]"
    [read] = graph_of("{" * dot.MAX_NESTING + node + "}" * dot.MAX_NESTING).nodes.values()
    assert len(read.attributes) == dot.MAX_ATTRIBUTES


@pytest.mark.parametrize("end", ["\r", "\r\n", "\n"], ids=ascii)
def test_every_kind_of_line_end_reads_alike(end):
    node = graph_of(f'// one{end}# two{end} a [prompt="x{end}y"]').nodes["a"]
    assert (node.place, node.attributes) == ((3, 2), {"prompt": "x\ny"})


@pytest.mark.parametrize("source", ["", " \n", "\ufeff"], ids=ascii)
def test_an_empty_file_is_called_empty(source):
    assert str(refusal(source)).startswith("p.dot:1:1: the file is empty.")


CHARACTERS = st.characters(codec="utf-8", exclude_characters="\r")


@given(
    st.dictionaries(
        st.text(CHARACTERS, min_size=1, max_size=20),
        st.dictionaries(st.from_regex(r"[a-z][a-z_.]{0,5}", fullmatch=True), st.text(CHARACTERS), max_size=3),
        max_size=3,
    )
)
def test_any_ids_and_values_come_back_from_their_quoted_form(nodes):
    statements = (
        f"{quoted(name)} [{', '.join(f'{key}={quoted(value)}' for key, value in attributes.items())}]"
        for name, attributes in nodes.items()
    )
    graph = dot.read_dot("digraph {" + "\n".join(statements) + "}", "p.dot")
    assert {name: node.attributes for name, node in graph.nodes.items()} == nodes


PIECES = st.sampled_from([*'{}[]=,;:"<>+\\#\n', "->", "--", "/*", "//", "a", "node", "subgraph", "digraph"])


@given(st.sampled_from(["", "digraph {"]), st.lists(PIECES | st.text(st.characters(), max_size=3)))
def test_any_text_gives_a_graph_or_an_error_with_a_place(opening, pieces):
    source = opening + " ".join(pieces) + "}"
    try:
        places = [build_graph(source, "p.dot").place]
    except GraphError as error:
        places = [diagnostic.place for diagnostic in error.diagnostics]
    [(line, column)] = places
    assert 1 <= line <= len(source.splitlines())
    assert column >= 1


@needs_corpus
def test_real_pipelines_have_the_nodes_and_edges_that_their_index_gives():
    with (REAL / "community" / "index.tsv").open(encoding="utf-8") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    paths = {*REAL.rglob("*.dot"), *(REAL / "community" / row["file"] for row in rows)}
    graphs = {path: build_graph(path.read_text(encoding="utf-8"), path.name) for path in paths}
    for row in rows:
        graph = graphs[REAL / "community" / row["file"]]
        assert (len(graph.nodes), len(graph.edges)) == (int(row["nodes"]), int(row["edges"])), row["file"]
