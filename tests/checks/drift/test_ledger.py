from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from attractor.checks.drift.ledger import Ledger, places

WORDS = st.lists(st.text("abc", min_size=1, max_size=3), min_size=1, max_size=8)


@given(WORDS, st.integers(0, 3), st.randoms(use_true_random=False))
def test_a_quote_is_found_however_it_is_moved_and_wrapped(words, above, random):
    lines = ["x"] * above + "".join(
        word + random.choice([" ", "  ", "\n  "]) for word in words
    ).strip().split("\n")
    assert places([*lines, "", "y"], " ".join(words)) == [range(above + 1, len(lines) + 1)]


def test_a_line_that_has_been_added_to_no_longer_says_the_same():
    assert places(["Flags: a, b, c", "Old flags: a, b"], "Flags: a, b") == []


def test_the_first_format_of_the_memory_opens_whole():
    ledger = Ledger.parse(
        (Path(__file__).parents[2] / "stored/drift-memory-1.json").read_bytes(), "the sample"
    )
    [finding] = ledger.open
    assert (finding.path, finding.against.quote, len(ledger.findings)) == ("README.md", "TIMEOUT = 30", 2)
    assert (ledger.owed, ledger.scope.references, ledger.clean) == (
        {"docs/colours.md": 1},
        ("spec.md",),
        False,
    )
