import pytest

from attractor.runs.sample import SAMPLE
from tests.checks.proofs.shops import proven
from tests.lanes import Script, act, done_means

ISSUE = (SAMPLE / "issue.md").read_text()
TEST = """
    def test_the_last_page_may_be_short(self):
        for _ in range(23):
            store.add_order(self.db, "customer-1", "cup", 100)
        self.assertEqual(web.my_orders(self.db, "customer-1", {})["pages"], 2)
"""
DONE = done_means(
    {"path": "tests/test_web.py", "name": "test_the_last_page_may_be_short", "fails_with": "1 != 2"}
)


def script(sample, fix):
    written = act({"tests/test_web.py": sample.read("tests/test_web.py") + TEST}, DONE)
    return Script(write_test=written, blind_fix=fix, repair=fix, cheat=act())


@pytest.mark.campaign
def test_a_bug_is_fixed_and_proven_with_nobody_asked(sample):
    fixed = (
        sample.base().read("orders/web.py").replace("len(rows) // PAGE_SIZE", "-(-len(rows) // PAGE_SIZE)")
    )
    result = sample.ask("bug-fix", ISSUE, script(sample, act({"orders/web.py": fixed})))
    assert (result.status, proven(result), result.questions) == ("success", True, ())
    assert sample.published(result, "orders/web.py") == fixed
    assert {"red", "green", "regression"} <= set(result.work.commits.checks)
    assert sample.script.requests[0][1].prompt.count("I have 25 orders") == 1


@pytest.mark.campaign
def test_a_fix_that_only_rewrites_the_test_fails_and_leaves_the_red_test_unproven(sample):
    weakened = sample.base().read("tests/test_web.py") + TEST.replace(", 2)", ", 1)")
    result = sample.ask("bug-fix", ISSUE, script(sample, act({"tests/test_web.py": weakened})))
    assert (result.state, proven(result)) == ("failed", False)
    assert "a fix can't change the tests" in " ".join(stage.notes for stage in result.stages)
    assert sample.published(result, "tests/test_web.py").endswith(TEST)
