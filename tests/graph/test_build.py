import pytest

from attractor.graph.build import build_graph


def graph_of(body, files=None):
    return build_graph(f"digraph {{{body}}}", "p.dot", (files or {}).get)


@pytest.mark.parametrize(
    ("body", "name", "kind"),
    [
        ("a", "a", "codergen"),
        ("a [shape=MDiamond]", "a", "start"),
        ("a [shape=tripleoctagon]", "a", "parallel.fan_in"),
        ('a [shape=diamond, type="check.green"]', "a", "check.green"),
        ("a [shape=egg]", "a", ""),
        ("Start -> a", "Start", "start"),
        ("end [shape=doublecircle]", "end", "exit"),
        ("end done [shape=Msquare]", "end", "codergen"),
    ],
)
def test_a_nodes_type_comes_from_its_type_then_its_shape_or_id(body, name, kind):
    assert graph_of(body).nodes[name].type == kind


def test_a_node_has_its_own_classes_and_those_of_its_subgraphs():
    graph = graph_of('subgraph { label="Outer" subgraph { a [class="x, y"] label="Loop A!" } } b')
    assert [node.classes for node in graph.nodes.values()] == [["x", "y", "loop-a", "outer"], []]


@pytest.mark.parametrize(
    ("prompt", "read", "absent"),
    [
        ("@fix.md", "@other.md", []),
        ("@gone.md", "@gone.md", ["gone.md"]),
        ("@fix.md is a file", "@fix.md is a file", []),
    ],
)
def test_a_prompt_that_is_only_a_reference_is_read_from_its_file(prompt, read, absent):
    node = graph_of(f'a [prompt="{prompt}"]', {"fix.md": "@other.md", "other.md": "No"}).nodes["a"]
    assert (node.attributes["prompt"], node.absent_files) == (read, absent)


FAN_IN = "join [shape=tripleoctagon]"
JOINS = {
    "uneven branches": f"{FAN_IN} fork -> {{a b}} a -> a2 -> join b -> join",
    "a shared node before the fan-in": f"{FAN_IN} fork -> {{a b}} -> check -> join",
    "one branch": f"{FAN_IN} fork -> a -> join",
    "no fan-in": "fork -> {a b} -> join -> exit",
    "a loop around the fork": "fork -> {a b} -> join -> fork",
    "a fork inside a branch": f"""{FAN_IN} inner [shape=component] j [shape=tripleoctagon]
        fork -> {{a inner}} inner -> {{x y}} -> j -> join a -> join""",
    "a later fork's fan-in": """later [shape=component] j [shape=tripleoctagon]
        fork -> {a b} -> join -> later -> {x y} -> j""",
    "a shared failure edge": 'fork -> {a b} -> join -> exit {a b} -> abort [condition="outcome=fail"]',
    "a shared early exit": 'fork -> {a b} -> join -> exit {a b} -> exit [condition="outcome=empty"]',
    "a shared retry target": "a, b [retry_target=fix] fix -> fork -> {a b} -> join",
    "a way back to an earlier fork": f"""{FAN_IN} first [shape=component] first -> fork -> {{a b}} -> join
        {{a b}} -> first [condition="outcome!=success"]""",
    "only failure edges": 'fork -> {a b} {a b} -> join [condition="outcome=fail"]',
}


@pytest.mark.parametrize("case", JOINS)
def test_branches_join_where_their_work_meets(case):
    assert graph_of(f"fork [shape=component] {JOINS[case]}").join_of("fork") == "join"
