"""Watching, pausing and cancelling a run from another terminal."""

import json

from tests.cli.graphs import GATE, commands, dot, offered, wait_until

HELD = commands(first="echo ran >> first.log", held="echo ran >> held.log; test -e free || sleep 60")


def at_work(start, project):
    process = start("run", "--dot-source", HELD)
    wait_until((project / "held.log").exists)
    return process, process.stderr.readline().rpartition(" kept in ")[2].strip()


def test_a_run_is_watched_paused_and_resumed_from_another_terminal(start, attractor, project):
    process, logs = at_work(start, project)
    watcher = start("watch", logs)
    assert watcher.stderr.readline().startswith("first: done")
    paused = attractor("pause", logs)
    assert (paused.returncode, process.wait(30), watcher.wait(30)) == (0, 1, 1)
    assert "was paused." in watcher.stdout.read()
    assert " paused " in attractor("list").stdout
    (project / "free").touch()
    assert attractor(*offered(paused.stdout)[0]).returncode == 0
    assert (project / "first.log").read_text() == "ran\n"
    assert attractor("watch", logs).returncode == 0
    late = attractor("cancel", logs)
    assert (late.returncode, "already finished" in late.stderr) == (1, True)


def test_a_run_that_is_cancelled_at_work_cannot_be_resumed(start, attractor, project):
    process, logs = at_work(start, project)
    told = json.loads(attractor("cancel", logs, "--json").stdout)
    assert (told["state"], told["halted"], told["resume"], process.wait(30)) == (
        "failed",
        "cancelled",
        None,
        1,
    )
    assert "was cancelled" in attractor("resume", logs).stderr


def test_a_waiting_run_has_nothing_to_pause_and_can_be_cancelled_twice(attractor, logs):
    attractor("run", "--dot-source", dot(f"start -> ask {GATE}"), "--logs-root", logs)
    assert "nothing to pause" in attractor("pause", logs).stdout
    assert [attractor("cancel", logs).returncode for _ in range(2)] == [0, 0]
    assert "was cancelled" in attractor("resume", logs, "--answer", "Y").stderr
    assert "holds no run" in attractor("pause", logs.parent).stderr
