"""The pipelines that change code, from a label or a command to a pull request."""

import pytest

import attractor
from tests.checks.changes.samples import CSV, EMPTY, EXACT, FILES, SHIPPING, SHIPPING_TESTS, Builders
from tests.lanes import BUGGY, FIXED, act

NAMES = ["bug-fix", "test-gen", "refactor", "feature-build"]
RENAMED = BUGGY.replace("values", "numbers")


@pytest.fixture
def shop(lane):
    lane.hub.commit("main", FILES | {"orders/shipping.py": SHIPPING}, signed=True)
    return lane


@pytest.mark.parametrize("name", NAMES)
def test_each_is_clean(name, tmp_path):
    assert attractor.lint(name, cwd=tmp_path).diagnostics == []


def test_bug_fix_goes_from_a_command_to_a_proven_pull_request_in_one_job(lane):
    job = lane.say("/attractor run bug-fix Leave `top` alone.")
    assert (job.outputs["result"], lane.pull.draft, lane.file("stats.py")) == ("proven", False, FIXED)
    assert "Code has proven this change" in lane.pull.body
    assert "nobody has approved them" in lane.pull.body
    told = lane.model.requests[0][1].prompt
    assert (told.count("> `mean([1, 2])` gives 1"), told.count("> Leave `top` alone.")) == (1, 1)


def test_feature_build_waits_with_a_draft_and_a_later_job_ships_it(shop):
    shop.script(other=Builders())
    assert shop.say("/attractor run feature-build").outputs["result"] == "waiting"
    assert shop.lead.startswith("**Ship this feature?** It has passed its checks, and is in #2.")
    assert (shop.pull.draft, shop.file("orders/export.py")) == (True, CSV)
    assert "nobody has approved it" in shop.pull.body

    shop.say("/attractor approve")
    assert (shop.pull.draft, shop.pull.title, shop.run_refs) == (False, "The mean is rounded down", [])
    assert "2 parts were built apart" in shop.pull.body
    assert "A person approved exactly this change" in shop.pull.body


@pytest.mark.campaign
def test_feature_build_pushes_to_a_persons_branch_only_once_it_is_approved(shop):
    shop.script(other=Builders())
    shop.hub.commit("topic", {"NOTES": "A person's work.\n"})
    pull = shop.hub.open_pull("topic", title="Export orders")
    shop.say("/attractor run feature-build", on=pull)
    assert "+def as_csv" in shop.said("notice", pull)[-1]
    assert "orders/export.py" not in shop.hub.files("topic")
    shop.say("/attractor approve", on=pull)
    assert shop.file("orders/export.py", "topic") == CSV


@pytest.mark.campaign
def test_a_held_feature_stays_a_draft(shop):
    shop.script(other=Builders())
    shop.say("/attractor run feature-build")
    shop.say("/attractor hold")
    assert shop.lead == "**Held, and not approved.** The work is in #2, as a draft."
    assert (shop.pull.draft, shop.pull.state) == (True, "open")


@pytest.mark.campaign
def test_refactor_starts_from_a_label_and_gets_the_issue_as_a_quotation(lane):
    lane.settle("pipelines: {labels: {tidy: refactor}}")
    lane.script(other=act({"stats.py": RENAMED}))
    lane.label("tidy")
    assert lane.lead == "**`refactor` has finished, with changes in #2.** Code has checked them."
    assert (lane.pull.draft, lane.file("stats.py")) == (False, RENAMED)
    assert "each of 2 gives the same result as before" in lane.pull.body
    assert "\n> `mean([1, 2])` gives 1" in lane.model.told("other")


@pytest.mark.campaign
def test_test_gen_publishes_what_it_measured(shop):
    shop.script(other=act({SHIPPING_TESTS: EXACT}))
    shop.say("/attractor run test-gen Cover the shipping costs.")
    assert (shop.pull.draft, shop.file(SHIPPING_TESTS)) == (False, EXACT)
    for words in ("in each of 3 runs", "runs 5 more lines", "faults that code planted"):
        assert words in shop.pull.body


@pytest.mark.campaign
def test_tests_that_miss_the_faults_are_reported_and_not_pushed(shop):
    shop.script(other=[act({SHIPPING_TESTS: EMPTY}), act(status="fail")])
    shop.say("/attractor run test-gen", code=1)
    assert shop.lead.startswith("**`test-gen` failed.** Nothing was pushed.")
    assert ("They miss these" in shop.notice, shop.hub.pulls) == (True, {})
