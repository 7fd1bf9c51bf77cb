import json
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from tests.cli.graphs import commands, offered, wait_until

HELD = commands(
    first="echo ran >> first.log",
    held="echo ran >> held.log; test -e free || { sleep 60 & sleep 60; }",
)


def processes_in(directory):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [link.parent.name] if link.readlink() == directory else []
    return found


@pytest.mark.parametrize(
    ("number", "flags"), [(signal.SIGINT, []), (signal.SIGTERM, ["--no-sandbox"]), (signal.SIGHUP, [])]
)
def test_a_signal_leaves_a_resumable_run_and_no_process(start, attractor, project, number, flags):
    process = start("run", "--dot-source", HELD, *flags)
    wait_until(lambda: len(processes_in(project)) >= 3 and (project / "held.log").exists())
    process.send_signal(number)
    output, errors = process.communicate(timeout=30)
    assert (process.returncode, errors.splitlines()[-1]) == (1, "error: The run was interrupted.")
    wait_until(lambda: not processes_in(project))
    (project / "free").touch()
    assert attractor(*offered(output)[0]).returncode == 0
    assert (project / "first.log").read_text() == "ran\n"


def test_a_killed_run_can_be_traced_and_only_one_of_two_resumes_goes_ahead(start, attractor, project, logs):
    def steps():
        document = json.loads(attractor("trace", logs, "--json").stdout)
        return document["state"], [step["status"] for step in document["steps"][1:]]

    process = start("run", "--dot-source", HELD, "--logs-root", logs)
    wait_until((project / "held.log").exists)
    assert steps() == ("running", ["success", "running"])
    process.kill()
    process.wait()
    assert steps() == ("stopped", ["success", "stopped"])

    both = [start("resume", logs, "--json") for _ in range(2)]
    wait_until(lambda: any(one.poll() is not None for one in both))
    refused, working = sorted(both, key=lambda one: one.returncode is None)
    assert (refused.returncode, "Another process is working" in refused.stderr.read()) == (1, True)
    wait_until(lambda: (project / "held.log").read_text() == "ran\nran\n")
    working.terminate()
    assert json.loads(working.communicate(timeout=30)[0])["state"] == "stopped"
