import pytest

FACTS = {"n": 3, "ok": True, "word": "Yes", "context.own": "x", "nothing": None}


@pytest.mark.parametrize(
    ("condition", "act", "holds"),
    [
        ("outcome=success", "success", True),
        ("outcome=SUCCESS", {"preferred_label": "empty"}, True),
        ("outcome=success", "partial_success", False),
        ("outcome!=success", "fail", True),
        ("outcome=skipped", "skipped", True),
        ("outcome=fail", {"preferred_label": "fail"}, False),
        ("outcome=empty", {"preferred_label": "Empty"}, True),
        ("outcome=empty", "success", False),
        ("preferred_label=Fix", {"preferred_label": "[F] Fix"}, True),
        ("context.n=3 && ok=true && context.own=x", {"context_updates": FACTS}, True),
        ("context.n=3 && ok=false", {"context_updates": FACTS}, False),
        ("context.word=yes", {"context_updates": FACTS}, False),
        ("context.word", {"context_updates": FACTS}, True),
        ("context.nothing", {"context_updates": FACTS}, False),
        ("context.absent!=x && context.absent=", "success", True),
        ("context.mode=fast && graph.goal=ship && graph.Team=core", "success", True),
    ],
)
def test_a_condition_reads_the_outcome_and_the_context(rehearse, condition, act, holds):
    play = rehearse(
        f'goal=ship Team=core a yes no start -> a -> no -> exit a -> yes [condition="{condition}"]',
        params={"mode": "fast"},
    )
    play.run(a=act)
    assert play.route == ("a yes" if holds else "a no")


HOLDS = 'condition="outcome=success"'


@pytest.mark.parametrize(
    ("to_x", "to_y", "act", "taken"),
    [
        ("", "", "success", "x"),
        ("weight=-1", "", "success", "y"),
        ("weight=9, label=Go", HOLDS, {"preferred_label": "Go"}, "y"),
        (HOLDS, HOLDS, "success", "x"),
        (HOLDS, f"{HOLDS}, weight=1", "success", "y"),
        ("weight=9", "", {"suggested_next_ids": ["nowhere", "y", "x"]}, "y"),
        ("weight=9", 'label="[G] Go"', {"preferred_label": " go", "suggested_next_ids": ["x"]}, "y"),
        ("", 'label="G) Go"', {"preferred_label": "G - Go"}, "y"),
        ("", 'label=Go, condition="never"', {"preferred_label": "Go", "suggested_next_ids": ["y"]}, "x"),
        ('condition="outcome!=success"', 'condition="outcome=retry"', "retry", "y"),
        ('condition="outcome=fail"', 'condition="outcome=retry && never"', "retry", "x"),
        ("", 'condition="outcome=retry && context.outcome=retry"', "retry", "y"),
    ],
)
def test_an_edge_is_chosen_by_condition_label_suggestion_weight_then_name(rehearse, to_x, to_y, act, taken):
    play = rehearse(f"a x y start -> a a -> y [{to_y}] a -> x [{to_x}] {{x y}} -> exit")
    play.run(a=act)
    assert play.route == f"a {taken}"


WAYS_OUT = {
    "handler": 'a -> handler [condition="outcome=fail"]',
    "judged": 'gate [shape=diamond] a -> gate gate -> judged [condition="outcome=fail"]',
    "target": "a [retry_target=target]",
    "fallback": "a [fallback_retry_target=fallback]",
    "plain": "a -> plain [weight=9]",
}


@pytest.mark.parametrize("first", range(len(WAYS_OUT)))
def test_a_failure_takes_the_first_way_out_that_the_graph_offers(rehearse, first):
    names = list(WAYS_OUT)[first:]
    play = rehearse("a start -> a " + " ".join(f"{name} {WAYS_OUT[name]} {name} -> exit" for name in names))
    result = play.run(a="fail")
    assert play.route == f"a {names[0]}"
    assert result.status == ("partial_success" if names == ["plain"] else "success")


def test_a_failure_with_no_way_out_fails_the_run_with_its_reason(rehearse):
    play = rehearse(f"a gate [shape=diamond] start -> a -> gate gate -> exit [{HOLDS}]")
    result = play.run(a={"status": "fail", "notes": "Two tests fail."})
    assert (result.state, result.reason) == ("failed", '"a" failed. Two tests fail.')


@pytest.mark.parametrize(
    ("edges", "reason"),
    [
        ("", '"a" has no edge to take, and is not the exit.'),
        (
            'a -> exit [condition="outcome=success && n=2"]',
            'No edge out of "a" could be taken: "exit" needs outcome=success && n=2; '
            'but outcome was "success", n was "3".',
        ),
    ],
)
def test_a_dead_end_fails_the_run_even_after_a_success(rehearse, edges, reason):
    result = rehearse(f"a exit start -> a {edges}").run(a={"context_updates": FACTS})
    assert (result.state, result.status, result.reason) == ("failed", "fail", reason)


def test_diamonds_pass_on_the_outcome_and_label_before_them(rehearse):
    play = rehearse("""a b one, two [shape=diamond] start -> a -> one -> two
        two -> a [condition="outcome=fail"] two -> b [label=Next] two -> exit [weight=1] b -> exit""")
    result = play.run(a=["fail", {"preferred_label": "Next"}])
    assert (play.route, result.status) == ("a a b", "success")
