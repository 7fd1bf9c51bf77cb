import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.graph.build import build_graph
from attractor.graph.stylesheet import PROPERTIES, Rule, parse_stylesheet, provider_of


def styled(sheet, body):
    attributes = (
        build_graph(f'digraph {{ model_stylesheet="{sheet}" {body} }}', "p.dot").nodes["a"].attributes
    )
    return tuple(attributes.get(name) for name in PROPERTIES)


LADDER = "#id {model: id} .x {model: class} .loop-a {model: later} box {model: box} * {model: any}"


@pytest.mark.parametrize(
    ("sheet", "body", "model"),
    [
        ("", "llm_model=graph a", "graph"),
        ("* {model: any}", "llm_model=graph a", "any"),
        (LADDER, "a [shape=tripleoctagon]", "any"),
        (LADDER, "a", "box"),
        ("tab {model: tab}", "a [shape=tab]", "tab"),
        (LADDER, 'a [class="y,x"]', "class"),
        (LADDER, 'subgraph { label="Loop A" a [class=x] }', "later"),
        ("#a {model: id} .x {model: class}", "a [class=x]", "id"),
        ("#a {model: id}", "a [llm_model=own]", "own"),
        (LADDER, "a [shape=diamond]", None),
        ("* {model: any} broken", "a", None),
    ],
)
def test_the_most_specific_setting_wins_and_then_the_latest(sheet, body, model):
    assert styled(sheet, body)[0] == model


def test_each_property_is_settled_apart_and_in_our_spelling():
    sheet = "* { provider: google; reasoning_effort: low } .x, .y { model: 'gemini-3-*' } /* end */"
    assert styled(sheet, "a [class=y]") == ("gemini-3-*", "gemini", "low")


@pytest.mark.parametrize(
    ("sheet", "body", "provider"),
    [
        ("* {provider: anthropic}", "a [llm_model=gemini-2.5-flash]", "gemini"),
        ("* {provider: anthropic} #a {model: o3}", "a", "openai"),
        ("", "node [provider=anthropic] a [model=o3]", "openai"),
        ("* {provider: openrouter}", "a [llm_model=o3]", "openrouter"),
        ("* {provider: openai}", "a [llm_model=llama-4]", "openai"),
        ("* {provider: openai; model: claude-opus-4}", "a", "openai"),
        ("* {model: claude-opus-4}", "a [provider=openai]", "openai"),
    ],
)
def test_an_inherited_provider_gives_way_only_to_a_model_that_it_plainly_lacks(sheet, body, provider):
    assert styled(sheet, body)[1] == provider


def test_a_models_family_tells_its_provider():
    names = ["claude-sonnet-4-*", "GPT-5.2", "o3", "gemini-3-pro", "gpt-oss-120b", "olmo", ""]
    assert list(map(provider_of, names)) == ["anthropic", "openai", "openai", "gemini", None, None, None]


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("{}", 'expected a selector, but found "{}".'),
        (".a .b {}", 'expected "{", but found ".b {}".'),
        ("* { model: ; }", 'expected a value for model, but found "; }".'),
        ("* { model: m;", 'expected a property or "}", but it ends.'),
    ],
)
def test_a_broken_stylesheet_is_refused_with_the_cause(sheet, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        parse_stylesheet(sheet)


RULES = st.builds(
    Rule,
    st.from_regex(r"\*|[.#]?[a-z][a-z0-9-]{0,5}", fullmatch=True),
    st.dictionaries(st.sampled_from(PROPERTIES), st.from_regex(r"m[a-z0-9.:/*-]{0,8}", fullmatch=True)),
)


@given(st.lists(RULES, max_size=4), st.sampled_from(["", " ", "\n"]))
def test_rules_come_back_from_their_written_form(rules, blank):
    def written(rule):
        settings = ";".join(f"{blank}{name}:{blank}{value}" for name, value in rule.settings.items())
        return f"{rule.selector}{blank}{{{settings}{blank}}}"

    assert parse_stylesheet(blank.join(map(written, rules))) == rules


@given(st.text("*.#a{}:;,'\"/ \n") | st.text())
def test_any_text_gives_rules_or_what_was_expected(text):
    try:
        answer = parse_stylesheet(text)
    except ValueError as error:
        answer = str(error)
    assert isinstance(answer, list) or answer.startswith("expected ")
