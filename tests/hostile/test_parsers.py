"""A parser reads or refuses, whatever it is given. `scripts/time-parsers` measures how its time grows."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.hostile.parsers import PARSERS

pytestmark = [pytest.mark.campaign, pytest.mark.parametrize("parser", PARSERS.values(), ids=PARSERS)]
ODD = [
    "",
    "\r",
    "\r\n",
    "\t",
    "\0",
    "\ufeff",
    "\u2028",
    "İ",
    "²",
    "٣",
    "\\",
    "9" * 5_000,
    "[" * 2_000,
    "null",
]


@settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", "50")))
@given(st.data())
def test_a_damaged_sample_is_read_or_refused(parser, data):
    pieces = parser.pieces
    other = st.sampled_from(pieces) | st.sampled_from(ODD) | st.text(max_size=3)
    edits = st.tuples(st.integers(0, len(pieces)), st.integers(0, 3), other)
    for at, removed, added in data.draw(st.lists(edits, max_size=5)):
        pieces[at : at + removed] = [added]
    parser.read_or_refuse("".join(pieces))
