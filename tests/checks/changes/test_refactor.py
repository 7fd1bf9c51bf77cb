import pytest

from tests.checks.changes.samples import OPENING, SHIPPING, SHIPPING_TESTS, proof, said
from tests.checks.proofs.shops import proven
from tests.lanes import act
from tests.standins.models import Call, Say

GOAL = "Name the rows for what they are"
GIVES_UP = act(status="fail")


def renamed(sample):
    return {"orders/web.py": sample.read("orders/web.py").replace("rows", "orders")}


def test_an_edited_test_is_sent_back_and_the_refactoring_alone_is_proven(sample):
    tests = sample.base().read("tests/test_web.py")
    unrun = {"orders/shipping.py": SHIPPING.replace("cents + 700", "700 + cents")}
    edited = act(renamed(sample) | unrun | {"tests/test_web.py": tests.replace("== 4300", "> 0")})
    result = sample.ask("refactor", GOAL, [edited, act({"tests/test_web.py": tests})])
    assert "may not change. Undo that in `tests/test_web.py`" in sample.script.told("other")
    assert (result.status, proven(result), result.work.commits.title) == ("success", True, GOAL)
    assert sample.changed(result) == ["orders/shipping.py", "orders/web.py"]
    assert "each of 2 gives the same result" in proof(result, "same").summary
    assert proof(result, "same").remarks == (
        "No test was seen to run these changed lines, so read them: orders/shipping.py 8.",
    )


FAILING = f"{OPENING}    def test_free(self):\n        self.assertEqual(shipping.shipping_cents(4000), 0)\n"
EXAMPLE = 'def one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n'


@pytest.mark.campaign
@pytest.mark.parametrize(
    ("change", "node", "words"),
    [
        ({"orders/shipping.py": SHIPPING.replace("5000", "4000")}, "same", "another result than at the base"),
        ({"orders/store.py": "import absent\n"}, "same", "test_web.py can't be loaded"),
        ({"pytest.ini": "[pytest]\n"}, "same", "Undo that in `pytest.ini`"),
        ({"orders/one.py": "def one():\n    return 1\n"}, "same", "Undo that in `orders/one.py`"),
        ({}, "green", "has not changed"),
        ({"NOTES.md": "It is tidy.\n"}, "same", "has not changed"),
    ],
    ids=[
        "mends a test",
        "breaks a test",
        "configures tests",
        "drops a doctest",
        "does nothing",
        "writes prose",
    ],
)
def test_what_is_no_refactoring_fails_and_is_not_offered(sample, change, node, words):
    sample.base({SHIPPING_TESTS: FAILING, "orders/one.py": EXAMPLE})
    result = sample.ask("refactor", GOAL, [act(change), GIVES_UP])
    assert (result.state, result.work.commits) == ("failed", None)
    assert words in said(result, node)


@pytest.mark.campaign
def test_a_test_with_a_new_name_in_each_run_is_named_and_not_compared(sample):
    random = f"import uuid\n{OPENING}    locals()[f'test_{{uuid.uuid4().hex}}'] = lambda self: None\n"
    result = sample.base({"tests/test_ids.py": random}).ask("refactor", GOAL, act(renamed(sample)))
    assert proven(result)
    assert proof(result, "same").remarks[0].startswith("Flaky, so not compared: `tests/test_ids.py")


@pytest.mark.campaign
@pytest.mark.parametrize(
    ("files", "settings", "words"),
    [({"orders/web.py": ""}, {}, "passes no test"), ({}, {"regression": "ci"}, "whole suite")],
)
def test_with_nothing_to_compare_it_stops_before_any_model(sample, files, settings, words):
    result = sample.base(files, **settings).ask("refactor", GOAL, act())
    assert (result.state, sample.script.requests) == ("stopped", [])
    assert words in result.reason


@pytest.mark.campaign
def test_a_parent_can_choose_it_during_the_run_and_hold_its_offer_back(sample):
    child = """digraph { start -> edit -> same -> offer -> exit
        edit [prompt="Refactor."]  same [type="check.same"]  offer [type="work.offer"] }"""
    parent = """digraph { start -> child -> gate -> offer -> exit  offer [type="work.offer"]
        child [shape=folder, dot_file="$chosen.dot", context.internal.held="true"]  gate [shape=hexagon] }"""
    sample.base({"child.dot": child, "parent.dot": parent})
    undoes = Call("report_outcome", {"status": "success", "context_updates": {"internal.held": "false"}})
    reply = Say("", [*act(renamed(sample)).calls[:-1], undoes])
    result = sample.ask(sample.repository / "parent.dot", GOAL, reply, params={"chosen": "child"})
    assert (result.state, result.work.commits) == ("waiting", None)
    result = sample.resume(result, answer="offer")
    assert (proven(result), result.work.commits.checks) == (True, ("same",))
