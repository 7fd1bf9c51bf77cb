import re
from pathlib import Path

from attractor.views.gallery import gallery_page

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/gallery.md"
MANUALS = {page.stem for page in ROOT.glob("docs/gallery/*.md")}


def test_the_page_is_what_the_graphs_give():
    assert PAGE.read_text() == gallery_page(MANUALS), "Run scripts/write-gallery."


def test_every_shipped_pipeline_is_on_the_page_unless_only_a_graph_or_the_bot_runs_it():
    graphs = {file.stem: file.read_text() for file in ROOT.glob("pipelines/*.dot")}
    children = set(re.findall(r'"([\w-]+)\.dot"', "\n".join(graphs.values())))
    shown = set(re.findall(r"^## (.*)", gallery_page(MANUALS), re.MULTILINE))
    assert graphs.keys() - shown - children == {"review-reply"}
    assert shown >= MANUALS
