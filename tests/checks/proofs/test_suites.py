"""Real suites are slow and flaky, and need building, installing and services."""

import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.checks.proofs.shops import last, line, proven, step, writes
from tests.lanes import BUGGY, FIXED, OPENING, STRONG, TEST_FILE, TOP_TESTS, Script, act, specified

campaign = pytest.mark.campaign
FIX = writes({"stats.py": FIXED})
FAR = "tests/test_ranking.py"
FETCH = "python -c \"import urllib.request as u; print(u.urlopen('http://127.0.0.1:{}/{}').read().decode())\""


@pytest.fixture
def service():
    """Answers with how often it has been asked for that path."""
    asked = []

    class Counting(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path[1:])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"%d" % asked.count(self.path[1:]))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Counting) as server:
        server.asked, server.port = asked, server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def counting(service, check="pass"):
    """A test far from the change, which knows the number of its run."""
    return (
        f"import urllib.request as u\n{TOP_TESTS}"
        f"        run = int(u.urlopen('http://127.0.0.1:{service.port}/run').read())\n        {check}\n"
    )


def remarks(result, check):
    return " ".join(result.work.proofs[check].remarks)


def test_the_whole_suite_runs_once_at_the_base_and_once_with_the_change(shop, service):
    shop.base({FAR: counting(service)}, services=[service.port])
    pipeline = line("ready gate again fix green regression", again='[type="check.ready"]', fix=FIX)
    result = shop.resume(shop.run(pipeline), answer="again")
    assert (result.status, service.asked) == ("success", ["run", "run"])


@pytest.mark.parametrize("check", ["assert run != 2", pytest.param("assert run == 1", marks=campaign)])
def test_a_flaky_test_and_one_that_failed_already_are_reported_and_not_blamed(shop, service, check):
    failing = f"{OPENING}    def test_old(self):\n        self.fail()\n"
    shop.base({FAR: counting(service, check), "tests/test_old.py": failing}, services=[service.port])
    result = shop.run(line("fix regression", fix=FIX))
    assert (result.status, result.work.proofs["regression"].remarks) == (
        "success",
        (
            f"Flaky, so not held against the change: `{FAR}::Stats::test_top`.",
            "Failing at the base too: `tests/test_old.py::Stats::test_old`.",
        ),
    )


@campaign
def test_with_regression_left_to_ci_only_a_sample_and_the_nearby_tests_run(shop, service):
    samples = {f"tests/test_{name}.py": TOP_TESTS for name in "abc"}
    shop.base({FAR: counting(service)} | samples, services=[service.port], regression="ci").fixed()
    result = shop.run("prove")
    assert (proven(result), service.asked, "left to CI" in last(result)[1]) == (True, [], True)


def test_nearby_tests_that_vanish_have_not_passed(shop):
    result = shop.base().run(line("fix green", fix=writes({"stats.py": "import os\nos._exit(0)\n"})))
    assert "test_whole was not reported" in result.reason


def test_a_change_without_a_red_test_must_also_let_a_canary_fail(shop):
    disarmed = "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\nmean = top = lambda _: 0\n"
    result = shop.base().run(line("fix green", fix=writes({"stats.py": disarmed})))
    assert "was reported as passed" in result.reason


def test_a_suite_that_reports_no_test_proves_nothing(shop):
    result = shop.base(test="true").run(line("fix regression", fix=FIX))
    assert (result.status, "ran no test" in result.reason) == ("fail", True)


@campaign
def test_a_rewriting_formatter_touches_only_the_files_of_the_work(shop):
    shop.base({"other.py": "a = 1 \n"}, approval=False, format="sed -i 's/ *$//' *.py tests/*.py")
    untidy = {
        "write_test": specified(STRONG.replace("\n", " \n")),
        "repair": act({"stats.py": f"{FIXED}# \n"}),
    }
    result = shop.run(line("write_test red repair green regression offer"), Script(**untidy))
    assert (proven(result), shop.changed(result)) == (True, ["stats.py", TEST_FILE])
    assert [shop.published(result, path) for path in shop.changed(result)] == [f"{FIXED}#\n", STRONG]


@pytest.mark.parametrize("setting", ["lint", pytest.param("format", marks=campaign)])
def test_a_checking_command_must_pass_and_its_complaint_holds_no_path_of_the_machine(shop, setting):
    shop.base(**{setting: 'if grep -H TODO "$PWD/stats.py"; then exit 3; fi'})
    result = shop.run(line("fix green", fix=writes({"stats.py": f"{FIXED}# TODO\n"})))
    assert result.reason.endswith("exited with 3:\nstats.py:# TODO")


@campaign
def test_a_command_that_fails_at_the_base_too_is_remarked_on(shop):
    result = shop.base(lint="false").run(line("fix green", fix=FIX))
    assert (result.status, remarks(result, "green")) == (
        "success",
        "`lint` fails, and it also fails at the base.",
    )


@campaign
def test_each_tree_is_built_anew_whatever_the_checkout_has_built(shop):
    files = {"stats.py": None, "stats.in": BUGGY, ".gitignore": "/stats.py\n"}
    shop.base(files, build="test stats.py -nt stats.in || cp stats.in stats.py")
    shop.head({"stats.in": FIXED, TEST_FILE: STRONG}).leave({"stats.py": FIXED})
    assert proven(shop.run("prove"))


def test_setup_alone_has_the_network_and_gets_neither_secrets_nor_an_agents_edits(shop, service):
    install = f"mkdir local; {FETCH.format(service.port, 'trusted$API_TOKEN$REGION')} > local/got"
    shop.base({"install": install}, setup="bash install", env=["API_TOKEN", "REGION"])
    shop.environment |= {"API_TOKEN": "a-long-secret", "REGION": "-north"}
    edit = step(f"sed -i s/trusted/edited/ install; ! {FETCH.format(service.port, 'step')}")
    use = step('test -s local/got; test "$API_TOKEN"')
    result = shop.resume(shop.run(line("edit gate use", edit=edit, use=use)), answer="use")
    assert (result.status, service.asked) == ("success", ["trusted-north"] * 2)


@campaign
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"setup": "echo No such package; false"}, "`setup` command exited with 1"),
        ({"test": "sleep 60", "test_minutes": 0.01}, "passed its limit of `test_minutes`"),
        ({"test": "absent"}, "ran no test"),
    ],
)
def test_a_project_that_cannot_be_tested_stops_before_any_model_is_asked(shop, settings, words):
    result = shop.base(**settings).run("defect")
    assert (result.state, words in result.reason, shop.models.requests) == ("stopped", True, [])


@campaign
def test_a_service_that_is_not_there_is_named(shop):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        port = silent.getsockname()[1]
        assert f"Nothing listens on port {port}" in shop.base(services=[port]).run("defect").reason


@campaign
def test_a_fix_that_hangs_is_refused(shop):
    shop.base(test_minutes=0.04).fixed({"stats.py": "import time\ntime.sleep(60)\n"})
    assert "passed its limit of `test_minutes`" in shop.run("prove").work.proofs["green"].summary


@pytest.mark.parametrize("sandbox", [True, False])
@pytest.mark.parametrize("by_setup", [pytest.param(True, marks=campaign), False])
def test_an_editable_install_imports_the_tree_under_test(shop, by_setup, sandbox):
    site = f".venv/lib/python3.{sys.version_info.minor}/site-packages"
    install = f'python -m venv --without-pip .venv && echo "$PWD/src" > {site}/stats.pth'
    shop.base({"stats.py": None, "src/stats.py": BUGGY}, **({"setup": install} if by_setup else {}))
    shop.head({"src/stats.py": FIXED, TEST_FILE: STRONG})
    if not by_setup:
        subprocess.run(install, shell=True, cwd=shop.repository, env=shop.environment, check=True)
    result = shop.run("prove", sandbox=sandbox)
    assert proven(result), result.reason


@campaign
def test_a_project_with_no_tests_yet_is_asked_for_its_command_and_then_gets_its_first(shop):
    bare = {TEST_FILE: None, FAR: None, "tests/__init__.py": None}
    assert "Set `test:`" in shop.base(bare).run("defect").reason
    shop.base(bare, test="python -m unittest discover -s tests", approval=False)
    result = shop.run("defect")
    assert proven(result), result.reason


@campaign
def test_tests_in_an_unusual_place_are_known_by_their_globs(shop):
    files = {TEST_FILE: None, FAR: None, "checks/check_stats.py": TOP_TESTS}
    shop.base(files, test="python -m unittest discover -s checks -p 'check_*.py'", test_files=["checks/"])
    result = shop.head({"checks/check_more.py": STRONG, "stats.py": FIXED}).run("prove")
    assert proven(result), result.reason
