import re
import shutil
from xml.etree import ElementTree

import pytest

from attractor.graph.build import build_graph
from attractor.record.secrets import Secrets
from attractor.views.graphviz import as_dot, as_svg
from attractor.views.mermaid import as_mermaid
from attractor.views.picture import picture_of

LABELS = [
    'say "hi"',
    "<b>a</b> &amp; &",
    "C:\\G\\l\\",
    '<<img src="x.png"/>>',
    "end",
    "two\nlines",
    "`a` **b** $$c$$ #35; |",
    "direction TB",
    "1. größer ✓",
]


def labelled(label):
    graph = build_graph("digraph { end -> node_1 }", "g.dot")
    graph.nodes["end"].attributes["label"] = graph.edges[0].attributes["label"] = label
    return picture_of(graph, Secrets(["very-secret"]))


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize("label", LABELS)
def test_a_label_is_text_in_svg(label):
    texts = ElementTree.fromstring(as_svg(labelled(label))).findall(".//{*}text")
    assert [text.text.strip() for text in texts] == [*label.split("\n"), "node_1", *label.split("\n")]


@pytest.mark.parametrize("label", LABELS)
def test_a_label_is_text_in_mermaid(label):
    written = re.search(r'n0\(\["(.*)"\]\)', as_mermaid(labelled(label)))[1].replace("<br>", "\n")
    assert re.sub(r"#(\d+);", lambda found: chr(int(found[1])), written) == label
    assert not re.search(r'["<>&`*$|\\]|direction ', written)


def test_no_attribute_of_the_file_reaches_graphviz():
    outside = 'image="far.png", shapefile="far.ps", URL="far", href="far", tooltip="far", fontname="far"'
    whole = 'stylesheet="far.css"; imagepath="far"'
    source = f"digraph far {{ {whole}; a [shape=far, {outside}]; a -> b [{outside}] }}"
    assert "far" not in as_dot(picture_of(build_graph(source, "g.dot"), Secrets()))


def test_secrets_and_control_characters_are_left_out():
    assert labelled("\x1b[31mvery-\x00secret").boxes[0].lines == ["[redacted]"]
