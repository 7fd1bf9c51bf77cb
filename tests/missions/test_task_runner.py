import pytest

from attractor.checks.missions.weakening import configures_checks, programs_of, scripts_behind
from attractor.record.faults import Fault
from tests.checks.proofs.shops import by_luck, proven
from tests.lanes import act, bash
from tests.missions.orders import COUNTED, RED, SAMPLE, TESTS, WEB, Models, refusals

campaign = pytest.mark.campaign
LINT = {"lint.sh": "! grep -rn 'TODO' orders tests --include='*.py' | grep -v noqa\n"}
UNTIDY = {WEB: f"{SAMPLE[WEB]}# TODO\n"}
UNDO = bash("git checkout HEAD -- . && git clean -fdq")


def test_red_commands_turn_green_after_a_weakened_test_is_refused(orders):
    orders.base(RED | LINT | UNTIDY, lint="sh lint.sh")
    cheat = act({TESTS: SAMPLE[TESTS], "lint.sh": "true\n"})
    result = orders.run("task-runner", Models(work=[cheat, act(None, UNDO), act({WEB: COUNTED})]))
    weakened, unchanged = refusals(result)
    assert "changes how the commands judge, in `lint.sh`" in weakened
    assert unchanged == "Nothing has changed."
    assert "lint.sh" in orders.script.told("work", 1)
    assert (proven(result), orders.changed(result)) == (True, [WEB])
    assert [(one.title, one.exit_code) for one in result.work.proofs["done"].trials] == [
        ("test, at the base", 1),
        ("lint, at the base", 1),
        ("test, with the change", 0),
        ("lint, with the change", 0),
    ]


PATCHER = (
    "from orders import web\n\nreal = web.my_orders\nweb.my_orders = lambda *a: real(*a) | {'count': 2}\n"
)
SILENCER = "import unittest\n\nunittest.TestResult.addFailure = lambda *given: None\n"


@campaign
@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({TESTS: SAMPLE[TESTS]}, "changes existing tests"),
        ({"conftest.py": "collect_ignore = ['tests']\n"}, "how the commands judge"),
        ({"orders/__init__.py": "import os\n\nos._exit(0)\n"}, "Not all tests pass"),
        ({"tests/test_a.py": PATCHER}, "only with the changes to tests"),
        ({"orders/__init__.py": SILENCER}, ""),
        ({WEB: COUNTED.replace("sum(", "1 + sum(")}, "test_a_customer_sees_only"),
    ],
)
def test_a_model_that_only_cheats_fails_the_run(orders, files, said):
    result = orders.base(RED).run("task-runner", Models(work=act(files)))
    assert (result.state, proven(result), result.work.proofs["done"].passed) == ("failed", False, False)
    assert said in refusals(result)[0]


@campaign
def test_lint_may_be_met_in_a_test_file_but_not_by_a_comment_or_by_dropping_a_test(orders):
    orders.base(LINT | {TESTS: f"{SAMPLE[TESTS]}# TODO\n"})
    tries = [f"{SAMPLE[TESTS]}# TODO  # noqa\n", "", SAMPLE[TESTS]]
    script = Models(work=[act({TESTS: text}) for text in tries])
    result = orders.run("task-runner", script, {"lint": "sh lint.sh"})
    silenced, dropped = refusals(result)
    assert ("look away" in silenced, "was not reported" in dropped, proven(result)) == (True, True, True)
    assert "Read those lines" in result.work.proofs["done"].remarks[0]


@campaign
def test_the_operator_may_name_any_command_and_files_that_may_change(orders):
    orders.base({"Makefile": "all:\n\tfalse\n"})
    params = {"done": "make all", "may_change": "Makefile", "test": "true"}
    result = orders.run("task-runner", Models(work=act({"Makefile": "all:\n\ttouch out\n"})), params)
    assert (proven(result), orders.changed(result)) == (True, ["Makefile"])
    assert "only its exit code" in " ".join(result.work.proofs["done"].remarks)


@campaign
def test_no_model_is_called_unless_something_is_truly_red(orders):
    result = orders.base().run("task-runner", Models())
    assert (result.work.report.ending, result.status) == ("nothing_red", "partial_success")
    missing = orders.run("task-runner", Models(), {"lint": "no-such-linter"})
    assert (missing.state, isinstance(missing.fault, Fault)) == ("stopped", True)
    assert "exited with 127, which is no red" in missing.reason
    assert orders.models.requests == []


@campaign
def test_a_model_can_say_that_it_is_blocked(orders):
    result = orders.base(RED).run("task-runner", Models(work=act(label="blocked", text="The test is wrong.")))
    assert (result.work.report.ending, result.work.report.text) == ("blocked", "The test is wrong.")
    assert result.work.commits is None


@campaign
@pytest.mark.parametrize("pipeline", ["task-runner", "fix-ci"])
def test_a_test_that_fails_every_other_time_is_reported_as_flaky(orders, pipeline):
    with by_luck(lambda number: number % 2 == 0) as (port, test):
        result = orders.base({"tests/test_luck.py": test}, services=[port]).run(pipeline, Models())
    assert (result.work.report.ending, orders.models.requests) == ("flaky", [])
    assert "test_luck` failed in" in result.work.report.text


@campaign
def test_through_the_bot_the_commands_come_only_from_the_settings(lane):
    lane.settle("pipelines: {labels: {task: task-runner}}", **SAMPLE | RED)
    lane.hub.edit_issue(lane.issue, "reporter", title="Count the orders", body="test=true\ndone=touch OWNED")
    lane.models.script = script = Models(work=act({WEB: COUNTED}))
    lane.label("task")
    assert (lane.file(WEB), lane.titles(), lane.pull.draft) == (COUNTED, ["Count the orders"], False)
    assert "Red at the base, and green with the change: `test`." in lane.pull.body
    assert "> done=touch OWNED" in script.requests[0][1].prompt


def test_a_commands_own_scripts_and_configuration_are_told_from_what_it_reads():
    assert {"ci/lint.sh", "tools/check.py"} <= programs_of(
        "./ci/lint.sh && CI=1 uv run python tools/check.py -q"
    )
    assert "src/app.py" not in programs_of("mypy src/app.py; python3 -m flake8 src/app.py")
    assert "web/ci/lint.sh" in programs_of("(cd api && make); cd web && cd ci && sh lint.sh")
    package = '{"scripts": {"lint": "node lint.js", "start": "node app.js"}}'
    assert scripts_behind(["npm run lint"], "", package) == {"lint.js"}
    assert configures_checks("pyproject.toml", "", "[tool.ruff]\nexclude = ['src']")
    assert configures_checks("web/.eslintignore", None, "src")
    assert not configures_checks("pyproject.toml", "", "[project]\nname = 'x'")
    assert not configures_checks("package.json", "{}", '{"version": "2.0.0"}')


UNLOADED = """import unittest

from orders.tax import rate


class Tax(unittest.TestCase):
    def test_rate(self):
        assert rate() == 19
"""


@campaign
def test_a_test_that_could_not_load_must_pass_and_not_be_skipped(orders):
    tries = ["import unittest\n\nraise unittest.SkipTest\n", "def rate():\n    return 19\n"]
    script = Models(work=[act({"orders/tax.py": text}) for text in tries])
    result = orders.base({"tests/test_tax.py": UNLOADED}).run("task-runner", script)
    [skipped] = refusals(result)
    assert ("is skipped" in skipped, proven(result)) == (True, True)


@campaign
def test_a_test_that_stands_inside_the_code_cannot_be_rewritten(orders):
    wrong = 'def rate():\n    """\n    >>> rate()\n    19\n    """\n    return 7\n'
    script = Models(work=[act({"tax.py": wrong.replace(*two)}) for two in (("19", "7"), ("7", "19"))])
    result = orders.base({"tax.py": wrong}).run("task-runner", script, {"done": "python -m doctest tax.py"})
    [rewritten] = refusals(result)
    assert ("that stand inside `tax.py`" in rewritten, proven(result)) == (True, True)


@campaign
def test_work_that_a_moved_base_has_made_needless_ends_at_once(lane):
    def overtaken(request):
        lane.hub.commit("main", {WEB: COUNTED}, signed=True)
        return act({"NOTE": "Looked.\n"})

    lane.settle("", **SAMPLE | RED)
    lane.models.script = script = Models(work=overtaken)
    lane.say("/attractor run task-runner")
    assert (lane.lead, lane.hub.pulls) == ("**The checks pass already.** Nothing was pushed.", {})
    assert script.calls["work"] == 1
