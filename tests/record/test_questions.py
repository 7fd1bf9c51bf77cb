import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.record.questions import Choice, Question

WORD = st.text("abAB", min_size=1, max_size=2)
CHOICES = st.lists(st.builds(Choice, key=WORD, label=WORD, target=WORD), max_size=4).map(tuple)


@given(CHOICES, st.text("abAB ", max_size=3))
def test_an_answer_takes_only_a_choice_that_it_alone_names_first(choices, answer):
    typed = answer.strip().lower()
    named = (
        [choice for choice in choices if getattr(choice, field).lower() == typed]
        for field in ("key", "label", "target")
    )
    first = next(filter(None, named), [])
    expected = first[0] if len(first) == 1 else None
    assert Question(id="q", text="", choices=choices).choose(answer) == expected


@given(st.text())
def test_any_text_but_a_blank_answers_a_freeform_question(answer):
    anything = Choice(key="", label="")
    assert Question(id="q", text="", freeform=anything).choose(answer) is (
        anything if answer.strip() else None
    )


@pytest.mark.parametrize(
    ("answer", "target"),
    [
        ("s", "deploy"),
        ("  SHIP   it ", "deploy"),
        ("[S] Ship it", "deploy"),
        ("h) hold", "wait"),
        ("wait", "wait"),
        ("[H] Ship it", None),
        ("ship", None),
        ("don't ship it", None),
        ("yes", None),
        ("1", None),
    ],
)
def test_an_answer_is_a_whole_key_label_or_target(answer, target):
    choices = (
        Choice(key="S", label="[S] Ship it", target="deploy"),
        Choice(key="H", label="Hold", target="wait"),
    )
    choice = Question(id="q", text="", choices=choices).choose(answer)
    assert (choice and choice.target) == target
