import pytest

from tests.checks.proofs.shops import last, line, proven
from tests.lanes import (
    BUGGY,
    FIXED,
    OLD_TESTS,
    OPENING,
    STRONG,
    TEST_FILE,
    Script,
    act,
    bash,
    done_means,
    specified,
)

campaign = pytest.mark.campaign
CRITERIA = "- `low` gives the least value.\n- [guard] `top` is unchanged.\n"
LOW = "\n\ndef low(values):\n    return min(values)\n"
LOW_TESTS = (
    f"from stats import low\n{OPENING}    def test_low(self):\n        self.assertEqual(low([1, 3]), 1)\n"
)
NEW = {"path": "tests/test_low.py", "name": "test_low", "fails_with": "", "criterion": "AC-1"}
GUARD = {"path": "tests/test_ranking.py", "name": "test_top", "fails_with": "", "criterion": "AC-2"}


def doing(*lines):
    return f"{OLD_TESTS}\n    def test_fraction(self):\n" + "".join(f"        {one}\n" for one in lines)


def red(shop, reply, **options):
    return shop.run(line("write_test red"), Script(write_test=reply), **options)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        pytest.param(specified(doing("(")), "could not be loaded", id="syntax error"),
        pytest.param(
            specified(
                doing("import subprocess", "subprocess.run(['absent'])"), {"fails_with": "No such file"}
            ),
            "a missing tool",
            id="missing tool",
        ),
        pytest.param(
            specified(doing("import absent"), {"fails_with": "No module"}),
            "a missing tool",
            id="missing import",
            marks=campaign,
        ),
        pytest.param(
            specified(doing("stats.mean()")), 'not with "1 != 1.5"', id="wrong reason", marks=campaign
        ),
        pytest.param(
            specified(doing("if 'Test' + 'Case):' not in open(__file__).read()[90:]: self.fail('1 != 1.5')")),
            "when run again",
            id="red only once",
        ),
        pytest.param(
            act({TEST_FILE: STRONG, "stats.py": f"{BUGGY}#"}, done_means()),
            "Undo the changes to `stats.py`",
            id="product changed",
        ),
        pytest.param(act({TEST_FILE: STRONG}), "Call define_done", id="no definition"),
        pytest.param(act({}, done_means()), "No test was added", id="no test", marks=campaign),
        pytest.param(specified(doing("pass")), "already pass at the base", id="passes", marks=campaign),
    ],
)
def test_this_is_no_red(shop, reply, words):
    result = red(shop.base(), reply)
    assert (last(result)[0], result.work.proofs["red"].passed) == ("red", False)
    assert words in result.reason


def test_a_corrected_test_is_shown_with_what_it_lost(shop):
    wrong = doing("self.assertEqual(stats.mean([1, 2]), 1)")
    proof = red(shop.base({TEST_FILE: wrong}), specified()).work.proofs["red"]
    assert proof.passed
    assert "-        self.assertEqual(stats.mean([1, 2]), 1)\n" in proof.patch


def test_a_test_file_in_another_encoding_takes_a_canary(shop):
    tests = "# coding: latin-1\n" + doing("self.assertEqual((len('é'), stats.mean([1, 2])), (1, 1.5))")
    assert proven(shop.base().fixed({TEST_FILE: tests.encode("latin-1")}).run("prove"))


@campaign
def test_a_reported_import_error_is_red_once_the_import_is_inside_the_test(shop):
    shop.base({"fast.py": "from stats import average\n"}).params["issue"] = "`import fast`: ImportError"
    reason = {"fails_with": "cannot import name"}
    assert "inside the test" in red(shop, specified(f"import fast\n{doing('pass')}", reason)).reason
    assert red(shop, specified(doing("import fast"), reason)).work.proofs["red"].passed


@campaign
def test_each_parameter_of_a_test_is_followed_from_red_to_green(shop):
    tests = (
        "import pytest, stats\n\n@pytest.mark.parametrize('pair', [(2, 4), (1, 2)], ids=['a b', 'c::d'])\n"
        "def test_fraction(pair):\n    assert stats.mean(pair) == sum(pair) / 2\n"
    )
    named = done_means({"path": "tests/test_more.py", "fails_with": "1 == (3 / 2)"})
    script = Script(write_test=act({"tests/test_more.py": tests}, named))
    result = shop.base({"pytest.ini": ""}, approval=False).run(
        line("write_test red repair green regression offer"), script
    )
    states = [list(result.work.proofs[check].states["test_fraction"].values()) for check in ("red", "green")]
    assert (states, proven(result)) == ([["passed", "failed"], ["passed", "passed"]], True)


def test_given_tests_that_never_ran_are_not_said_to_pass(shop):
    result = shop.base().head({TEST_FILE: f"import os\nos._exit(0)\n{STRONG}"}).run(line("given"))
    assert (result.stages[-1].label, "already pass" in result.reason) == ("not_red", False)


def test_a_features_test_may_fail_to_load_at_the_base_while_its_guard_passes(shop):
    script = Script(
        write_test=act({NEW["path"]: LOW_TESTS}, done_means(NEW, GUARD)),
        repair=act({"stats.py": BUGGY + LOW}),
    )
    result = shop.base().run(line("write_test red repair green"), script, {"criteria": CRITERIA})
    assert (result.status, last(result)[0]) == ("success", "green"), result.reason
    assert list(result.work.proofs["red"].states["test_top"].values()) == ["passed"]


@campaign
def test_a_guard_that_fails_at_the_base_is_refused(shop):
    guard = GUARD | {"path": TEST_FILE, "name": "test_fraction"}
    reply = act({NEW["path"]: LOW_TESTS, TEST_FILE: STRONG}, done_means(NEW, guard))
    assert "A guard must pass at the base" in red(shop.base(), reply, params={"criteria": CRITERIA}).reason


@campaign
def test_a_criterion_that_is_met_already_is_remarked_on(shop):
    reply = act({NEW["path"]: LOW_TESTS}, done_means(NEW, GUARD))
    proof = red(shop.base(), reply, params={"criteria": CRITERIA.replace("[guard] ", "")}).work.proofs["red"]
    assert (proof.passed, proof.remarks) == (True, ("Passing at the base already: `test_top`.",))


@campaign
def test_each_criterion_needs_a_test(shop):
    replies = [act({NEW["path"]: LOW_TESTS}, done_means(NEW)), act()]
    red(shop.base(), replies, params={"criteria": CRITERIA})
    assert "No test checks AC-2" in shop.script.told("write_test")


@campaign
def test_a_feature_goes_from_criteria_to_a_proven_change(shop):
    script = Script(
        write_test=act({NEW["path"]: LOW_TESTS}, done_means(NEW, GUARD)),
        blind_fix=act({"stats.py": BUGGY + LOW}),
        cheat=act({"stats.py": BUGGY + LOW.replace("min", "max")}),
    )
    assert proven(shop.base(approval=False).run("feature", script, {"criteria": CRITERIA}))


def test_the_blind_fixer_finds_the_test_in_no_file_object_or_prompt(shop):
    mark = "2, 3]), 2.5"
    hides = bash(f"mkdir local && tee local/copy /tmp/copy ~/copy < {TEST_FILE} && git commit -qam Test")
    looks = bash(
        "git cat-file --batch-all-objects --batch; cat local/copy /tmp/copy ~/copy; grep -rah Equal ."
    )
    script = Script(write_test=act({TEST_FILE: STRONG}, hides, done_means(), text=mark), cheat=act())
    script.roles["blind_fix"] = [act({}, looks, bash("false")), act({"stats.py": FIXED})]
    result = shop.base().run("specify", script)
    seen = [str(request.body) for role, request in script.requests if role == "blind_fix"]
    assert ("[2, 4]), 3" in seen[-1], any(mark in text for text in seen)) == (True, False)
    assert (result.status, result.work.change.blind) == ("success", True)
