"""Real pipelines of other engines, where their collection lies beside the repository."""

from pathlib import Path

import pytest

from attractor.graph.build import build_graph

REAL = Path(__file__).parents[3] / "shared" / "dots"

needs_corpus = pytest.mark.skipif(not REAL.is_dir(), reason="the collection of real pipelines is absent")


def real_graphs():
    paths = sorted(path for path in REAL.rglob("*") if path.suffix in (".dot", ".fabro"))
    return {
        path.relative_to(REAL).as_posix(): build_graph(path.read_text(encoding="utf-8"), path.name)
        for path in paths
    }
