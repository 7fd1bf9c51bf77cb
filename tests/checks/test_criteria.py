import hashlib
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.checks.criteria import (
    BadCriteria,
    ConflictingCriteria,
    Criteria,
    Criterion,
    choose_criteria,
    has_criteria,
    read_criteria,
)

HEADING = "## Acceptance criteria\n"
LIST = "- Prints CSV\n- [guard] Text stays\n"
EXPECTED = Criteria((Criterion("AC-1", "Prints CSV", False), Criterion("AC-2", "Text stays", True)), "", "")


def texts(body):
    criteria = read_criteria(HEADING + body)
    assert read_criteria(criteria.text) == criteria
    return [item.text for item in criteria.items]


def test_the_format_of_dot_runner_is_read():
    criteria = read_criteria(
        "## Acceptance criteria (feature-capsule)\n\nOwned-by: @octocat\nScope: IN -- CSV.\nOUT -- Excel.\n\n"
        "AC-1: Prints CSV\nAC-2 [guard]: Text stays\n\n## Later\nAC-3: Not this"
    )
    assert criteria == Criteria(EXPECTED.items, "IN -- CSV. OUT -- Excel.", "octocat")
    assert criteria.digest == hashlib.sha256(criteria.text.encode()).hexdigest()


@pytest.mark.parametrize(
    "heading",
    [
        "\ufeff# ACCEPTANCE CRITERIA #",
        "###### ✅ Acceptance criteria for the export",
        "Acceptance criteria\n---",
        "**Acceptance Criteria:**",
        "Agreed.\nacceptance\xa0criteria:",
        "Acceptance criteria\n\nIt is done when:",
    ],
)
def test_a_heading_is_found_as_people_type_it(heading):
    assert has_criteria(f"{heading}\n{LIST}")
    assert read_criteria(f"{heading}\n{LIST}") == EXPECTED


@pytest.mark.parametrize(
    "body",
    [
        LIST.replace("\n", "\r\n\r\n"),
        "1. Prints\nCSV\n1. Text stays (Guard)\n\nThanks!",
        "* [x] Prints CSV\n* [ ] **[guard]** Text stays\n* [ ]\n/attractor resume",
        "- **AC-1:** Prints CSV\n- **AC-2** (guard): Text stays",
        "- Prints <!-- and\nmails -->CSV\u200b ![all](x.png)\n<!--\n- Hidden\n-->\n- (guard) Text stays",
        "### New\n- Prints CSV\n### Old\n- [guard] Text stays\n### Out of scope\n- Excel",
        f"{LIST}\nNotes:\n- Excel",
        f"{LIST}  - [ ]",
        f"{LIST}## Plan\n- Excel",
    ],
)
def test_a_list_has_one_digest_however_it_is_typed(body):
    assert read_criteria(HEADING + body).digest == EXPECTED.digest


@pytest.mark.parametrize(
    "body",
    [
        LIST,
        f"> {HEADING}> - a",
        f"```\n{HEADING}{LIST}```",
        f"<!--\n{HEADING}-->\n{LIST}",
        f"Acceptance criteria will follow.\n{LIST}",
    ],
)
def test_without_a_heading_of_its_own_a_comment_has_no_criteria(body):
    assert not has_criteria(body)
    assert read_criteria(body) is None


def test_nested_bullets_and_code_belong_to_their_item():
    code = "```sh\n- a <!-- b -->\n\n  AC-9\n## c\n```"
    assert texts(f"1. Prints\n   - [x] rows\n     * all\n2. Shows\n\n{code}\n3. Ends\n\n       x  y") == [
        "Prints\n- rows\n   - all",
        f"Shows\n{code}",
        "Ends\n```\nx  y\n```",
    ]
    assert texts("AC-1: Prints\n- rows\n\nIn order.\n\nAC-7: Keeps `a  <!-- b -->`") == [
        "Prints\n- rows In order.",
        "Keeps `a  <!-- b -->`",
    ]


def test_a_long_criterion_is_never_cut():
    assert texts("- " + "word " * 10_000) == [("word " * 10_000).strip()]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("AC-1: a\nAC-01: b", "Line 3: AC-1 is used twice"),
        ("AC-1: a\nAC-2 [gaurd]: b", "Line 3: this is no criterion"),
        ("AC-one: a", "Line 2: this is no criterion"),
        ("AC-1:", "Line 2: AC-1 is empty"),
        ("It should work.", "Line 1: no criteria follow"),
        ("- [guard] a", "Line 1: every criterion is a guard"),
        ("- a\n" * 51, "Line 52: there are more than 50"),
        ("- a\n\nPerhaps:\n- b", "Line 4: this line parts two lists"),
        (f"- a\n{HEADING}- b", "Line 3: a second"),
        ("Owned-by: the team\n- a", "Line 2: the criteria have one owner"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(body, message):
    assert has_criteria(HEADING + body)
    with pytest.raises(BadCriteria, match=message):
        read_criteria(HEADING + body)


def test_an_authors_newest_block_replaces_even_a_malformed_one():
    assert choose_criteria([("octocat", HEADING), ("Octocat", HEADING + LIST), ("octocat", "Go")]) == EXPECTED
    assert choose_criteria([("octocat", "Go")]) is None
    with pytest.raises(BadCriteria, match="by octocat: Line 1"):
        choose_criteria([("octocat", HEADING + LIST), ("octocat", HEADING)])


def test_two_authors_must_agree():
    first = ("octocat", HEADING + LIST)
    assert choose_criteria([first, ("hubot", f"{HEADING}Owned-by: @Hubot\n{LIST}")]) == EXPECTED
    with pytest.raises(ConflictingCriteria, match="octocat and hubot"):
        choose_criteria([first, ("hubot", f"{HEADING}- Prints JSON")])


def test_the_owner_must_be_the_author():
    with pytest.raises(BadCriteria, match="Owned-by"):
        choose_criteria([("hubot", f"{HEADING}Owned-by: @octocat\n{LIST}")])


@pytest.mark.parametrize("unit", [" ", "*", "(guard) x", "`a"])
def test_the_longest_comment_is_read_quickly(unit):
    started = time.process_time()
    read_criteria(f"{HEADING}- a " + unit * (65_000 // len(unit)) + "b")
    assert time.process_time() - started < 3


PIECES = [
    "\n",
    "\n\n",
    "\n- ",
    "\n  - ",
    "\n1. ",
    "\nAC-3: ",
    "\nScope: ",
    "\n```\n",
    "\n> ",
    "    ",
    "a",
    "b c",
]
PIECES += ["`", "<!--", "-->", "<pre>", "[guard]", "[x] ", "\u200b", "**", "\n### ", "\n---", "|", "\t"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=25).map("".join))
def test_whatever_is_accepted_reads_back_from_its_canonical_form(rest):
    body = f"{HEADING}- a{rest}".replace("\r", "")
    try:
        criteria = read_criteria(body)
    except BadCriteria:
        return
    assert read_criteria(criteria.text) == criteria
    assert read_criteria("\ufeff" + body.replace("\n", "\r\n")).digest == criteria.digest
