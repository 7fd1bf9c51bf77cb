import re
from pathlib import Path


def test_no_pattern_repeats_a_group_possessively_which_python_before_3_11_5_gets_wrong():
    sources = list((Path(__file__).parents[1] / "bot/attractor").rglob("*.py"))
    assert len(sources) > 100
    assert [path.name for path in sources if re.search(r"\)(?:[*+?]|\{[\d,]+\})\+", path.read_text())] == []
