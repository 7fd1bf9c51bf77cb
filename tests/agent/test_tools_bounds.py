import asyncio
import os
import re
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.agent.file_tools import EDIT_FILE, READ_FILE, WRITE_FILE
from attractor.agent.shell_tools import BASH, GLOB, GREP
from attractor.agent.tool import Desk
from attractor.agent.truncation import keeper, shown
from attractor.record.faults import Fault
from attractor.workspace.in_place import in_place
from tests.agent.desks import answer, put
from tests.repositories import commit

both_ways = pytest.mark.parametrize("sandboxed", [True, False], ids=["sandboxed", "bare"])
NOTE = re.compile(
    r"\n\[Truncated: ([\d,]+) characters are left out, in lines (\d+) to (\d+)\. .* in (\S+)\]\n"
)


def at_desk(tmp_path, work, sandboxed, start="project", others=(), private=()):
    async def run():
        (tmp_path / start).mkdir(parents=True, exist_ok=True)
        environment = {"PATH": os.defpath, "HOME": str(tmp_path / "home")}
        async with (
            in_place(tmp_path / start, environment, (), [*private], sandboxed, False, others=others) as space,
            space.shell(writable=True) as shell,
        ):
            return await work(Desk(shell, None, "a#1"))

    return asyncio.run(run())


def running(name):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [path.parent.name] if path.read_bytes().startswith(name.encode()) else []
    return found


@given(st.text("a\né😀", max_size=40), st.integers(1, 300), st.integers(200, 3000))
def test_a_cut_text_fits_and_accounts_for_every_character(piece, times, most):
    text, kept = piece * times, []
    result = shown(text, "bash", most, lambda whole: kept.append(whole) or "/tmp/x")
    assert (len(result.encode()) <= most, result.count("\n") <= 258) == (True, True)
    if kept:
        head, missing, _, _, _, tail = NOTE.split(result)
        assert (kept, text.startswith(head), text.endswith(tail)) == ([text], True, True)
        assert len(head) + int(missing.replace(",", "")) + len(tail) == len(text) > len(head + tail)
    else:
        assert result == text


@both_ways
def test_what_was_cut_can_be_read_searched_and_used_by_commands(tmp_path, sandboxed):
    async def work(desk):
        result = shown(await answer(BASH, desk, command="seq 20000"), "bash", 131_072, keeper(desk.shell))
        head, _, first, last, path, tail = NOTE.split(result)
        assert (head.split()[-1], first, last, tail.split()[0]) == ("128", "129", "19872", "19873")
        assert (await answer(READ_FILE, desk, path=path, offset=129, limit=1)).startswith("129\t129\n")
        assert await answer(GREP, desk, pattern="^9999$", path=path) == f"{path}:9999:9999"
        assert await answer(BASH, desk, command=f"wc -l < {path}") == "20000\n"

    at_desk(tmp_path, work, sandboxed)


def test_a_line_of_ten_megabytes_is_cut_and_can_be_read_in_pieces(tmp_path):
    async def work(desk):
        result = shown("a" * 9_000_000 + "here" + "z" * 1_000_000, "bash", 131_072, keeper(desk.shell))
        assert len(result) < 30_200
        piece = await answer(READ_FILE, desk, path=NOTE.search(result)[4], column=9_000_001)
        assert piece == f"1\there{'z' * 9996} [line cut]\n[Read on in line 1 with offset=1, column=9010001.]"

    at_desk(tmp_path, work, False)


def test_endless_output_is_bounded_and_ends_at_the_desks_time_unless_the_call_gives_one(tmp_path):
    async def work(desk):
        desk = replace(desk, command_seconds=0.2)
        flood = await answer(BASH, desk, command="yes")
        assert (len(flood) < 4_001_000, "[Timed out after 0.2 s." in flood[-100:]) == (True, True)
        assert await answer(BASH, desk, command="sleep 0.3; echo ok", timeout_seconds=30) == "ok\n"

    at_desk(tmp_path, work, False)


@both_ways
def test_a_timeout_asks_first_and_then_kills_whatever_left_the_group(tmp_path, sandboxed):
    name = uuid.uuid4().hex
    stubborn = f"bash -c 'trap \"\" TERM; exec -a {name} sleep 20'"
    polite = "bash -c 'trap \"sleep 0.3; echo tidied; exit\" TERM; sleep 20 & wait'"
    command = f"(setsid {stubborn} &); env -i setsid {stubborn} & (env -i {stubborn} &); {polite}; echo on"

    async def work(desk):
        result = asyncio.create_task(answer(BASH, replace(desk, command_seconds=1.5), command=command))
        while len(running(name)) < 3:
            assert not result.done()
            await asyncio.sleep(0.1)
        return await result

    assert at_desk(tmp_path, work, sandboxed).startswith("tidied\n\n[Timed out")
    assert running(name) == []


def test_a_cancelled_command_takes_its_daemon_with_it_and_spares_another_commands(tmp_path):
    names = [uuid.uuid4().hex for _ in range(2)]

    async def work(desk):
        commands = (f"(setsid bash -c 'exec -a {name} sleep 20' &); sleep 20" for name in names)
        tasks, left = [asyncio.create_task(answer(BASH, desk, command=one)) for one in commands], []
        while not all(map(running, names)):
            await asyncio.sleep(0.05)
        for task in tasks:
            task.cancel()
            await asyncio.wait([task])
            left.append([len(running(name)) for name in names])
        return left

    assert at_desk(tmp_path, work, False) == [[0, 1], [0, 0]]


@both_ways
def test_another_directory_is_in_reach_within_the_same_bounds(tmp_path, sandboxed):
    other = tmp_path / "other"
    commit(other, {"a.py": "one\n", ".gitignore": "built.py\n"})
    put(tmp_path, {"outside": "private", "other/built.py": "two", "other/run/log.py": "two"})
    (other / "out").symlink_to(tmp_path / "outside")

    async def work(desk):
        await answer(EDIT_FILE, desk, path="../other/a.py", old_string="one", new_string="two")
        await answer(BASH, desk, command=f"cp {other}/a.py {other}/b.py; ln -s {other}/b.py link")
        assert await answer(READ_FILE, desk, path="link") == "1\ttwo"
        assert await answer(GLOB, desk, pattern="../other/*.py") == f"{other}/a.py\n{other}/b.py"
        found = await answer(GREP, desk, pattern="two", path=str(other))
        assert found == f"{other}/a.py:1:two\n{other}/b.py:1:two"
        for name in ("out", "../outside", ".git/config", "run/log.py"):
            assert (await answer(READ_FILE, desk, path=f"{other}/{name}")).startswith("Error")
            assert (await answer(WRITE_FILE, desk, path=f"{other}/{name}", content="")).startswith("Error")
        if sandboxed:
            said = await answer(BASH, desk, command=f"cd {other}; cat out run/log.py; touch .git/new")
            assert (said.count("No such file"), said.count("Read-only")) == (2, 1)

    at_desk(tmp_path, work, sandboxed, others=[other], private=[other / "run"])
    assert (tmp_path / "outside").read_text() == "private"


def test_a_directory_around_the_checkout_cannot_be_used_to_move_it_or_see_its_records(tmp_path):
    put(tmp_path, {"all/group/project/run/log": "private"})

    async def work(desk):
        assert "belongs to the run" in await answer(READ_FILE, desk, path="run/log")
        return await answer(BASH, desk, command="cat run/log; cd ../..; touch new; mv group moved; ls")

    private = [tmp_path / "all/group/project/run"]
    said = at_desk(tmp_path, work, True, "all/group/project", [tmp_path / "all"], private)
    assert ("No such file" in said, said.endswith("busy\ngroup\nnew\n")) == (True, True)


def test_the_home_directory_is_not_lent_to_a_sandbox(tmp_path):
    with pytest.raises(Fault, match="home directory"):
        at_desk(tmp_path, None, True, others=[tmp_path])


def test_a_search_in_a_subdirectory_obeys_the_rules_above_it_and_stops_when_it_has_enough(tmp_path):
    commit(tmp_path / "project", {".gitignore": "*.log\n", "src/b": "x" * 900_000 + "\n" + "x\n" * 100_000})
    put(tmp_path, {"project/src/a.log": "x\n"})

    async def work(desk):
        return await answer(GLOB, desk, pattern="*"), (await answer(GREP, desk, pattern="x")).split("\n")

    listed, lines = at_desk(tmp_path, work, False, "project/src")
    assert (listed, len(lines[0]), lines[-2]) == ("b", 300, "b:2000:x")
    assert lines[-1] == "[There are more than 2,000. Narrow the search.]"
