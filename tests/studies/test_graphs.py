import pytest

from attractor import lint


@pytest.mark.parametrize("name", ["investigate", "simulate", "simulate-replay", "improve"])
def test_the_graph_has_not_even_a_warning(name, tmp_path):
    assert lint(name, cwd=tmp_path).diagnostics == []
