"""Our commands agree with autocontext's. AUTOCONTEXT_PYTHON names an interpreter that has that package."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from attractor.cli.probes import probes
from attractor.record.faults import Fault
from tests.checks.probes.suites import CASES, KINDS, Maker, suite_of

PEER = os.environ.get("AUTOCONTEXT_PYTHON", "")
EACH = 150
pytestmark = [pytest.mark.campaign, pytest.mark.skipif(not PEER, reason="AUTOCONTEXT_PYTHON is not set")]

# Its command takes seconds to start, so for many files we call the functions behind it.
MANY = """
import json, sys
from autocontext.cli_probes import run_probes_check, run_probes_extract
verb, files = json.load(sys.stdin)
check = lambda file: run_probes_check(["--suite", file, "--json"])
extract = lambda file: run_probes_extract(["--trace", file])
every = map(check if verb == "check" else extract, files)
json.dump([(ran.exit_code, ran.stdout) for ran in every], sys.stdout)
"""


@pytest.fixture
def both(tmp_path):
    """Our exit code and output for each document, and theirs."""

    def run(verb, documents):
        files = [tmp_path / f"{at}.json" for at in range(len(documents))]
        ours = []
        for file, document in zip(files, documents, strict=True):
            file.write_text(document if isinstance(document, str) else json.dumps(document))
            ran = CliRunner().invoke(
                probes, [verb, "--suite" if verb == "check" else "--trace", str(file), "--json"]
            )
            assert isinstance(ran.exception, SystemExit | Fault | None), document
            ours.append((ran.exit_code, ran.stdout))
        asked = json.dumps([verb, list(map(str, files))])
        return ours, json.loads(subprocess.check_output([PEER, "-c", MANY], input=asked, text=True))

    return run


def essence(code, printed):
    """All but the messages, and keys that only say that they have no value or the usual one."""

    def bare(pairs):
        return {key: value for key, value in pairs if key != "message" and value not in (None, "tcp")}

    return code, printed and json.loads(printed, object_pairs_hook=bare)


def differs_on_purpose(document):
    text = json.dumps(document)
    return any(part in text for part in ('"schema_version": true', '"now": "0"', '"mtime": "0"'))


def generated(make, spoil):
    documents = [make() for _ in range(EACH)] + [spoil(make()) for _ in range(EACH)]
    return [one for one in documents if not differs_on_purpose(one)]


@pytest.mark.parametrize("kind", KINDS)
def test_check_agrees_on_passing_failing_and_malformed_suites(kind, both):
    maker = Maker(f"suite {kind}")
    suites = [suite_of(case) for case in CASES if case[0] == kind] + ["", "{", "[]"]
    suites += generated(lambda: maker.suite(kind), maker.spoiled)
    ours, theirs = both("check", suites)
    for suite, our, their in zip(suites, ours, theirs, strict=True):
        assert essence(*our) == essence(*their), suite
    fates = Counter("refused" if not printed else "failed" if code else "passed" for code, printed in ours)
    print(kind, "suites", dict(fates))
    assert min(fates[fate] for fate in ("passed", "failed", "refused")) >= 20


@pytest.mark.parametrize("kind", KINDS)
def test_extract_refuses_the_same_traces_and_each_reads_the_other_s_suite(kind, both):
    maker = Maker(f"trace {kind}")
    traces = generated(lambda: maker.trace(kind), maker.spoiled)
    ours, theirs = both("extract", traces)
    for trace, our, their in zip(traces, ours, theirs, strict=True):
        assert our[0] == their[0], trace
    verdicts = [
        [essence(*ran) for ran in checked]
        for extracted in (ours, theirs)
        for checked in both("check", [suite for code, suite in extracted if code == 0])
    ]
    assert verdicts[1:] == verdicts[:-1]
    fates = Counter("failed" if code else "passed" for code, _ in verdicts[0])
    print(kind, "traces", dict(fates), "refused", len(traces) - len(verdicts[0]))
    assert min(fates["passed"], fates["failed"], len(traces) - len(verdicts[0])) >= 10


@pytest.mark.parametrize("fate", ["passes", "fails", "is malformed"])
def test_the_installed_commands_agree_on_a_suite_of_every_kind(fate):
    suite = suite_of(*(case for case in CASES if bool(case[2]) == (fate == "fails")))
    assert {probe["kind"] for probe in suite["probes"]} == set(KINDS)
    text = json.dumps(suite | ({"extra": 1} if fate == "is malformed" else {}))
    ours, theirs = (
        subprocess.run(
            [command, "probes", "check", "--suite", "-", "--json"], input=text, text=True, capture_output=True
        )
        for command in (Path(sys.executable).with_name("attractor"), Path(PEER).with_name("autoctx"))
    )
    assert essence(ours.returncode, ours.stdout) == essence(theirs.returncode, theirs.stdout)
    assert (ours.returncode, bool(ours.stdout)) == (int(fate != "passes"), fate != "is malformed")
