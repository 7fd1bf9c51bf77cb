import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from attractor.graph.authority import excesses
from attractor.graph.build import build_graph
from attractor.views.lines import spans
from attractor.views.work import work_for_terminal
from tests.checks.changes.samples import CSV, EXACT, SHIPPING, SHIPPING_TESTS, Builders
from tests.checks.proofs.shops import proven
from tests.lanes import act, done_means
from tests.missions.orders import (
    COUNTED,
    COUNTS,
    RED,
    SAMPLE,
    TESTS,
    WEB,
    Models,
    planned,
    proposed,
    refusals,
)
from tests.repositories import git
from tests.standins.launching import launch

campaign = pytest.mark.campaign
COMPOSED = """digraph count {
    start [shape=Mdiamond]
    step  [prompt="A composed step.", max_visits=2]
    check [type="check.done"]
    done  [shape=Msquare]
    start -> step
    step -> check [condition="outcome=success"]
    check -> done [condition="outcome=success"]
    check -> step [condition="outcome=fail"]
}"""
VACUOUS = COMPOSED.replace('type="check.done"', 'shape=parallelogram, tool_command="test -f orders/web.py"')


def test_a_composed_graph_is_held_to_its_bounds_and_the_parent_takes_no_word_for_its_work(orders):
    greedy = COMPOSED.replace("max_visits=2", 'llm_model="gpt-6.2-sol", tools="bash, write_file, web_fetch"')
    script = Models(
        diagnose=planned("compose"),
        compose=[proposed(greedy), proposed(VACUOUS), proposed(COMPOSED)],
        step=[act({"NOTE": "Done!"}), act({WEB: COUNTED})],
    )
    result = orders.base().run("objective", script)
    [refused], [unmet] = refusals(result, "admit"), refusals(result)
    assert all(words in refused for words in ("sets llm_model", "names web_fetch", "nothing bounds the loop"))
    assert "there is no count" in unmet
    assert (proven(result), result.work.commits.title) == (True, "Count the orders")
    assert result.work.proofs["regression"].passed
    printed = "".join(span.text for line in work_for_terminal(result.work) for span in spans(line))
    assert printed.count("from orders import store, web") == 1


@pytest.mark.parametrize(
    "more",
    [
        'x [type="work.offer"]',
        'x [type="work.approve"]',
        'x [type="check.undone"]',
        "x [shape=hexagon]",
        'x [shape=folder, dot_file="../other.dot"]',
        'x [shape=house, stack.child_workdir="/"]',
        'x [worker="claude-cli"]',
        'x [model="gpt-6.2-sol"]',
        'x [class="critic"]',
        'subgraph cluster_a { label="critic" x }',
        'x [tools="plan_work"]',
        'x [tool_hooks.pre="sh"]',
        'x [draft="test"]',
        'x [must_write="/etc/motd"]',
        "x [max_visits=500]",
        'x [shape=component, isolation="worktree"]',
        'graph [model_stylesheet="* { llm_model: gpt-6.2-sol; }"]',
        'graph [max_pipeline_duration="9h"]',
        "graph [max_steps=99999]",
        'graph [worker="command", worker_command="sh"]',
    ],
)
def test_a_composed_graph_may_hold_nothing_that_gives_it_more_authority(more):
    assert not list(excesses(build_graph(COMPOSED, ""), ["bash"]))
    assert list(excesses(build_graph(f"{COMPOSED[:-1]} {more} }}", ""), ["bash"]))


@campaign
def test_a_composed_graph_reads_no_file_as_a_prompt_and_keeps_its_parents_tools(orders):
    script = Models(
        diagnose=planned("compose"),
        compose=[proposed(COMPOSED.replace("A composed step.", "@../../AGENTS.md")), proposed(COMPOSED)],
        step=act({WEB: COUNTED}),
    )
    result = orders.base().run("objective", script)
    assert ("AGENTS.md" in refusals(result, "admit")[0], proven(result)) == (True, True)


@campaign
def test_a_run_that_was_paused_inside_its_composed_graph_in_format_1_goes_on(orders, tmp_path):
    sample = Path(__file__).parents[1] / "stored/paused-objective-1"
    git(tmp_path, "clone", "--branch=main", sample / "repository.bundle", orders.repository)
    script = Models(step=act({WEB: COUNTED}))
    result = orders.resume(SimpleNamespace(directory=sample / "run"), script)
    assert (proven(result), dict(script.calls)) == (True, {"step": 1})


@campaign
def test_solve_refuses_a_script_that_is_green_already_and_then_works_until_it_passes(orders, tmp_path):
    orders.base()
    orders.models.script = Models(
        diagnose=[planned("task-runner", "true"), planned("task-runner")], work=act({WEB: COUNTED})
    )
    with (tmp_path / "out").open("w") as out:
        arguments = ["solve", "Show how many orders there are.", "--json"]
        assert launch(arguments, cwd=orders.repository, env=orders.environment, stdout=out).wait() == 0
    told = json.loads((tmp_path / "out").read_text())
    assert told["commits"]["proven"]
    assert told["proofs"][-1]["trials"][0]["command"] == COUNTS
    assert "must exit with 1" in orders.models.script.told("diagnose", 1)


def bug_fix(fix):
    test = done_means({"path": TESTS, "name": "test_the_page_counts_them", "fails_with": "AssertionError"})
    return {"write_test": act(RED, test), "blind_fix": act({WEB: fix}), "cheat": act()}


@campaign
def test_it_selects_a_shipped_pipeline_and_offers_only_what_it_has_seen_pass_itself(orders):
    result = orders.base().run("objective", Models(diagnose=planned("bug-fix"), **bug_fix(COUNTED)))
    assert (proven(result), orders.changed(result)) == (True, [WEB, TESTS])
    assert {"red", "green", "critic", "done"} <= set(result.work.commits.checks)
    assert "there is no count" in orders.script.told("write_test")

    narrow = COUNTED.replace("len(rows)", "2")
    result = orders.run("objective", Models(diagnose=planned("bug-fix"), **bug_fix(narrow)))
    assert (result.state, proven(result), result.work.proofs["green"].passed) == ("failed", False, True)
    assert "there is no count" in result.reason


@campaign
def test_it_selects_refactor(orders):
    moved = SAMPLE[WEB].replace("sum(cents for _, cents in rows)", "_total(rows)")
    moved += "\n\ndef _total(rows):\n    return sum(cents for _, cents in rows)\n"
    script = Models(
        diagnose=planned("refactor", "grep -q 'def _total' orders/web.py"), other=act({WEB: moved})
    )
    result = orders.base().run("objective", script)
    assert (proven(result), {"same", "done"} <= set(result.work.commits.checks)) == (True, True)


@campaign
def test_the_operators_own_command_takes_the_place_of_the_models(orders):
    plan = planned("task-runner", "test -f NOTE", may_change=["*"])
    script = Models(diagnose=plan, work=[act({"NOTE": "Done!"}), act({"check.sh": "true\n"})])
    result = orders.base({"check.sh": COUNTS}).run("objective", script, {"done": "sh check.sh"})
    unmet, weakened, *_ = refusals(result)
    assert ("there is no count" in unmet, "judge, in `check.sh`" in weakened) == (True, True)
    assert (result.state, proven(result)) == ("failed", False)


@campaign
def test_through_the_bot_it_declines_in_writing_or_opens_a_pull_request(lane):
    lane.settle("", **SAMPLE)
    lane.models.script = Models(diagnose=act(label="decline", text="No command can judge taste."))
    lane.say("/attractor run objective Make it nicer.")
    assert ("not attempted" in lane.lead, "judge taste" in lane.notice, lane.hub.pulls) == (True, True, {})
    lane.models.script = Models(
        diagnose=planned("compose"), compose=proposed(COMPOSED), step=act({WEB: COUNTED})
    )
    lane.say("/attractor run objective Count the orders.")
    assert (lane.file(WEB), lane.pull.draft) == (COUNTED, False)
    assert "A model wrote the script" in lane.pull.body
    assert lane.pull.body.count("from orders import store, web") == 1


UNTESTED = {"orders/shipping.py": SHIPPING}
SKIP = "\n\nclass Skip:\n    def __eq__(self, other):\n        raise __import__('unittest').SkipTest\n"


@campaign
def test_it_selects_test_gen(orders):
    script = Models(
        diagnose=planned("test-gen", f"test -f {SHIPPING_TESTS}"), other=act({SHIPPING_TESTS: EXACT})
    )
    result = orders.base(UNTESTED).run("objective", script)
    assert (proven(result), orders.changed(result)) == (True, [SHIPPING_TESTS])
    assert {"new_tests", "coverage", "faults", "done"} <= set(result.work.commits.checks)


@campaign
@pytest.mark.parametrize(
    ("route", "files", "said"),
    [
        ("test-gen", {SHIPPING_TESTS: EXACT, TESTS: RED[TESTS].replace('t") == 2', 't") != 2')}, "only with"),
        ("task-runner", {WEB: SAMPLE[WEB].replace('{"orders"', '{"count": Skip(), "orders"') + SKIP}, "skip"),
    ],
    ids=["weakened", "skipped"],
)
def test_a_failing_test_that_the_script_runs_must_be_met_by_the_code(orders, route, files, said):
    tries = [act(files), act(status="fail")]
    script = Models(diagnose=planned(route), **{"work" if route == "task-runner" else "other": tries})
    result = orders.base(UNTESTED | RED).run("objective", script, {"done": "python -m unittest discover"})
    assert (result.state, proven(result)) == ("failed", False)
    assert said in refusals(result)[0]


def ask_for_a_feature(lane):
    lane.settle("", **SAMPLE)
    lane.models.script = Models(
        diagnose=planned("feature-build", "test -f orders/pages.py"), other=Builders()
    )
    assert lane.say("/attractor run objective").outputs["result"] == "waiting"
    assert lane.hub.pulls == {}


@campaign
def test_a_selected_feature_is_proven_once_approved_though_the_base_moved_meanwhile(lane):
    ask_for_a_feature(lane)
    lane.hub.commit("main", {"NOTES": "Later.\n"}, signed=True)
    lane.say("/attractor approve")
    assert (lane.pull.draft, lane.file("orders/export.py")) == (False, CSV)
    assert "A person approved exactly this change" in lane.pull.body


@campaign
def test_a_selected_feature_that_is_held_is_left_as_a_draft(lane):
    ask_for_a_feature(lane)
    lane.say("/attractor hold")
    assert lane.lead == "**Held, and not approved.** The work is in #2, as a draft."
    assert (lane.pull.draft, lane.file("orders/export.py")) == (True, CSV)


@campaign
def test_edits_that_a_push_has_displaced_are_made_again_and_proven(lane):
    lane.settle("", **SAMPLE)
    lane.hub.commit("topic", {"NOTES": "A person's work.\n"})
    pull = lane.hub.open_pull("topic", title="Tidy up")
    renamed = SAMPLE[WEB].replace("rows", "found")

    def conflicting(request):
        lane.hub.commit("topic", {WEB: SAMPLE[WEB].replace("rows", "lines")})
        return act({WEB: renamed, "orders/more.py": "MORE = 1\n"})

    lane.models.script = script = Models(
        diagnose=planned("refactor", f"grep -q found {WEB}"), other=[conflicting, act({WEB: renamed})]
    )
    lane.say("/attractor run objective", on=pull)
    assert "must be made again" in script.told("other")
    assert lane.file(WEB, "topic") == renamed
    assert "gives the same result as before" in lane.said("notice", pull)[-1]


@campaign
def test_a_selected_feature_is_checked_and_asked_about_again_if_someone_pushed_meanwhile(lane):
    lane.settle("", **SAMPLE)
    lane.hub.commit("topic", {"NOTES": "A person's work.\n"})
    pull = lane.hub.open_pull("topic", title="Export orders")
    lane.models.script = script = Models(
        diagnose=planned("feature-build", "test -f orders/pages.py"), other=Builders()
    )
    lane.say("/attractor run objective", on=pull)
    calls = len(script.requests)
    lane.hub.commit("topic", {"NOTES": "More of it.\n"})
    assert lane.say("/attractor approve", on=pull).outputs["result"] == "waiting"
    assert "orders/export.py" not in lane.hub.files("topic")
    lane.say("/attractor approve", on=pull)
    assert (lane.file("orders/export.py", "topic"), len(script.requests)) == (CSV, calls)
    assert "Code has checked it" in lane.said("notice", pull)[-1]


@campaign
def test_an_objective_that_the_operators_command_finds_met_is_diagnosed_only_once(orders):
    result = orders.base().run("objective", Models(diagnose=planned("task-runner")), {"done": "true"})
    assert (result.work.report.ending, dict(orders.script.calls)) == ("nothing_red", {"diagnose": 1})


@campaign
def test_a_selected_bug_fix_is_proven_again_with_the_same_test_if_someone_pushed_meanwhile(lane):
    lane.settle("", **SAMPLE)
    lane.hub.commit("topic", {"NOTES": "A person's work.\n"})
    pull = lane.hub.open_pull("topic", title="Count orders")

    def overtaken(request):
        lane.hub.commit("topic", {"NOTES": "More of it.\n"})
        return act()

    lane.models.script = script = Models(
        diagnose=planned("bug-fix"), critic=[overtaken, act()], **bug_fix(COUNTED)
    )
    lane.say("/attractor run objective", on=pull)
    assert (lane.file(WEB, "topic"), script.calls["write_test"], script.calls["critic"]) == (COUNTED, 1, 2)
    assert lane.said("notice", pull)[-1].count("**Proven") == 1
