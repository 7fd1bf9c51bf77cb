import asyncio
import itertools
import os
import time
import uuid
from pathlib import Path

import pytest

from attractor.record.faults import Fault


@pytest.fixture
def observe(place, sandboxed):
    def run(script, seconds=None, *more, **options):
        async def work(workspace):
            async with workspace.shell(writable=True) as shell:
                return await shell.run(["sh", "-c", script], seconds, *more, **options)

        return place.use(work, sandboxed=sandboxed)

    return run


def test_split_streams_each_keep_their_head_and_tail(observe):
    seen = observe("seq 100000; seq 200000 >&2; exit 4", None, 100, split=True)
    assert (seen.exit_code, seen.output[:2], seen.errors[:2]) == (4, "1\n", "1\n")
    assert (seen.output[-7:], seen.errors[-7:]) == ("100000\n", "200000\n")
    assert max(len(seen.output), len(seen.errors)) < 150


def test_standard_input_arrives_and_may_be_left_unread(observe):
    assert observe("wc -c", stdin=b"x" * 1_000_000).output.strip() == "1000000"
    assert observe("true", stdin=b"x" * 1_000_000).exit_code == 0


def test_variables_reach_the_command_and_not_what_starts_it(observe, sandboxed):
    variables = {"PATH": "/nowhere", "LD_PRELOAD": "/absent.so", "NOTE": "a 'b'\n--bind"}
    seen = observe('echo "$PATH $NOTE"', variables=variables, split=True)
    assert seen.output == "/nowhere a 'b'\n--bind\n"
    # The loader complains once for the command and, inside the sandbox, once for setsid.
    assert seen.errors.count("/absent.so") == (2 if sandboxed else 1)


@pytest.mark.parametrize("variables", [{"A": "x\0y"}, {"A=B": "x"}, {"A": "x" * 3_000_000}])
def test_a_variable_that_no_process_can_take_fails_the_command(observe, variables):
    seen = observe("echo ran", variables=variables)
    assert seen.exit_code
    assert "ran\n" not in seen.output


def test_variables_are_in_the_arguments_of_no_process_that_we_start(place):
    value = uuid.uuid4().hex

    async def work(workspace):
        async with workspace.shell(writable=True) as shell:
            argv = ["sh", "-c", "touch up; sleep 30"]
            running = asyncio.create_task(shell.run(argv, 30, variables={"SECRET": value}))
            while not (place.project / "up").exists():
                await asyncio.sleep(0.01)
            children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
            arguments = "".join(Path(f"/proc/{child}/cmdline").read_text() for child in children)
            running.cancel()
            await asyncio.wait([running])
            return arguments

    arguments = place.use(work)
    assert ("bwrap" in arguments, value in arguments) == (True, False)


@pytest.mark.parametrize("background", ["sleep 3", "setsid sleep 3"])
def test_a_background_process_that_holds_the_pipes_does_not_hold_the_command(observe, background):
    began = time.monotonic()
    seen = observe(f"{background} & sleep 0.05; echo done")
    assert (seen.exit_code, seen.output) == (0, "done\n")
    assert time.monotonic() - began < 2.5


def test_a_command_past_its_time_keeps_its_output_and_has_no_exit_code(observe):
    seen = observe("echo so far; sleep 30", 0.4)
    assert (seen.exit_code, seen.output) == (None, "so far\n")


def test_scratch_files_are_read_back_but_not_through_links(place, sandboxed):
    (place.home / "key").write_text("private")

    async def work(workspace):
        async with workspace.shell(writable=False) as shell:
            script = f"echo hi > {shell.scratch_path('note')}; ln -s ~/key {shell.scratch_path('link')}"
            await shell.run(["sh", "-c", script], 30)
            return shell.scratch_files.read("note"), shell.scratch_files.stamp("link")

    assert place.use(work, sandboxed=sandboxed) == (b"hi\n", None)


def test_a_stamp_differs_after_every_write_even_of_the_same_bytes(place):
    async def work(workspace):
        files, stamps = workspace.files, []
        assert [files.stamp(name) for name in ("a", "../home", ".")] == [None] * 3
        for _ in range(5):
            files.write("a", b"same")
            stamps.append(files.stamp("a"))
        assert (len(set(stamps)), files.stamp("a")) == (5, stamps[-1])

    place.use(work, sandboxed=False)


def test_within_starts_commands_and_paths_in_a_subdirectory(place, project, sandboxed):
    (project / "out").symlink_to(place.home)

    async def work(workspace):
        inner = workspace.within("src")
        assert await place.sh(inner, "pwd") == str(project / "src")
        assert (inner.files.read("b"), inner.files.read("../a")) == (b"2\n", b"1\n")
        assert inner.within("..").files.read("a") == b"1\n"
        for name in ("absent", "a", "..", "out", ".git"):
            with pytest.raises(Fault, match=name):
                workspace.within(name)

    place.use(work, sandboxed=sandboxed)


def test_a_cancellation_at_any_moment_of_a_commands_start_ends_it(place, sandboxed):
    async def work(workspace):
        async with workspace.shell(writable=False) as shell:
            for turns, pause in itertools.product(range(1, 6), (0, 0.002, 0.003, 0.004, 0.006, 0.01)):
                task = asyncio.create_task(shell.run(["sh", "-c", "sleep 20 & wait"], None))
                for _ in range(turns):
                    await asyncio.sleep(0)
                time.sleep(pause)  # as on a busy machine, the command gets ahead of the event loop
                task.cancel()
                await asyncio.wait([task], timeout=10)
                assert task.cancelled(), (turns, pause)

    place.use(work, sandboxed=sandboxed)
