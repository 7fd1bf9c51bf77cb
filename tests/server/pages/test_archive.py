"""Runs in the database."""

import asyncio
import shutil
from datetime import UTC, date, datetime, timedelta

import sqlalchemy as sa

from attractor.record.entries import Begun, Choices, Ended, Resumed, Spent
from attractor.record.events import RunLetGo, RunStarted, StepStarted
from attractor.record.journal import Journal
from attractor.record.questions import Question
from attractor.record.secrets import Secrets
from attractor.record.usage import Usage
from attractor.record.work import Draft
from attractor.runs.directory import question_key, run_key
from attractor.server.archive import tables
from attractor.server.archive.archive import Filters
from attractor.server.archive.files import LONGEST_LOG, Changes
from attractor.server.archive.requests import Requests
from tests.cli.graphs import wait_until

HOME = "octo-org/widgets"
LONG_AGO = date(2020, 1, 1)


def begun(directory, time="2026-03-01T23:59:00+00:00"):
    return Journal.create(
        directory, Secrets(), Begun(version=1, pipeline="p", params={"title": "A\0 bug"}, time=time)
    )


def spend(journal, usd, at):
    journal.append(Spent(path="a#1", model="m", usage=Usage(input=round(usd * 100), usd=usd), at=at))


def resumed(source, directory, time):
    """As another job finds it in the run's ref, without its logs."""
    directory.mkdir(parents=True)
    shutil.copy(source, directory / "journal.jsonl")
    journal = Journal.read(directory)
    journal.append(Resumed(time=time, choices=Choices(), at=10))
    return journal


def mirrored(archive, job, directory, *events):
    async def follow():
        async with archive.mirroring(job, HOME, 7, directory.parent) as mirror:
            for event in (RunStarted("p", directory), *events):
                mirror.emit(event)

    asyncio.run(follow())
    return archive.runs(Filters(), 10)


def files_in(directory):
    found = (path for path in directory.rglob("*") if path.is_file() and not path.is_symlink())
    return {str(path.relative_to(directory)): path.read_bytes() for path in found}


def test_a_run_of_several_jobs_is_one_run_whose_every_call_counts_once_on_its_own_day(archive, tmp_path):
    first = begun(tmp_path / "1/run")
    spend(first, 1, at=10)
    first.log("a#1", "prompt.md", "Kept.")
    shutil.copy(first.directory / "journal.jsonl", tmp_path / "pushed")
    spend(first, 2, at=70)  # paid for, and lost with its job
    [run] = mirrored(archive, "1", first.directory)
    assert (run.state, run.title, run.number) == ("stopped", "A bug", 7)

    second = resumed(tmp_path / "pushed", tmp_path / "2/other", "2026-03-05T12:00:00+00:00")
    spend(second, 4, at=20)
    ended = second.append(Ended(state="finished", status="success", reason="", at=21))
    mirrored(archive, "2", second.directory, ended)
    [again] = mirrored(archive, "3", second.directory, ended, RunLetGo(run_key(second.directory), "Gone."))
    assert (again.id, again.state, again.usd) == (run.id, "finished", 5)
    assert {day.day: usage.usd for day, usage in archive.spent_each_day(LONG_AGO).items()} == {
        1: 1,
        2: 2,
        5: 4,
    }
    assert archive.spent_by_repository(date(2026, 3, 2))[HOME].usd == 6
    archive.unpack(run.id, tmp_path / "shown", "a#1")
    assert files_in(tmp_path / "shown") == files_in(second.directory) | {"steps/a#1/prompt.md": b"Kept."}


def test_a_recovered_job_gets_its_directories_back_without_links_or_cut_logs(archive, tmp_path):
    journal = begun(tmp_path / "1/run")
    journal.log("a#1/b#1", "transcript.jsonl", "{}\n")
    (journal.directory / "work").mkdir()
    (journal.directory / "work/x.pack").write_bytes(bytes(range(256)))
    whole = files_in(journal.directory)
    journal.log("c#1", "transcript.jsonl", f"{'x' * 1000}\n" * (LONGEST_LOG // 1000))
    (journal.directory / "steps/c#1/link").symlink_to(tmp_path / "1/run/journal.jsonl")
    [run] = mirrored(archive, "job", journal.directory)

    async def recover(job):
        async with archive.mirroring(job, HOME, 7, tmp_path / job):
            return files_in(tmp_path / job / "run")

    assert (asyncio.run(recover("job")), asyncio.run(recover("other"))) == (whole, {})
    assert archive.unpack(run.id, tmp_path / "shown", "c#1") == ["steps/c#1/transcript.jsonl"]
    assert LONGEST_LOG - 1001 < (tmp_path / "shown/steps/c#1/transcript.jsonl").stat().st_size <= LONGEST_LOG
    assert (archive.unpack(run.id, tmp_path / "parent", "a#1"), list(files_in(tmp_path / "parent"))) == (
        [],
        ["journal.jsonl"],
    )


def test_a_gate_that_a_crash_has_made_ask_of_other_work_is_another_question(tmp_path):
    def asked(name, work):
        journal = begun(tmp_path / name)
        journal.propose("write#1", Draft(id="draft:test", tree=work))
        journal.propose("ask#1", Question(id="ask#1", text="Right?"))
        spend(journal, len(name), at=1)  # in another branch, afterwards
        return question_key(journal.directory, "ask#1")

    assert asked("a", "one tree") == asked("bb", "one tree") != asked("c", "another")


def test_only_new_whole_lines_are_sent(tmp_path):
    journal, changes = begun(tmp_path), Changes(tmp_path)
    [first] = changes.take()
    with (tmp_path / "journal.jsonl").open("ab", buffering=0) as file:
        file.write(b"{")
        assert changes.take() == []
        file.write(b"}\n")
    journal.log("a#1", "prompt.md", "Hello")
    assert [chunk[:3] for chunk in changes.take()] == [
        ("journal.jsonl", len(first.content), b"{}\n"),
        ("steps/a#1/prompt.md", 0, b"Hello"),
    ]
    assert changes.take() == []


def test_a_worker_that_was_taken_for_dead_adds_its_spending_and_nothing_else(archive, tmp_path):
    old = begun(tmp_path / "1/run")
    new = resumed(old.directory / "journal.jsonl", tmp_path / "2/run", "2026-03-05T12:00:00+00:00")

    async def outlive():
        async with archive.mirroring("1", HOME, 7, tmp_path / "1") as mirror:
            mirror.emit(RunStarted("p", old.directory))
            await asyncio.to_thread(wait_until, lambda: archive.runs(Filters(state="running"), 1))
            await asyncio.to_thread(mirrored, archive, "2", new.directory)
            spend(old, 3, at=1)

    asyncio.run(outlive())
    archive.unpack(archive.runs(Filters(), 1)[0].id, tmp_path / "shown")
    assert files_in(tmp_path / "shown") == files_in(new.directory)
    assert archive.spent_by_repository(LONG_AGO)[HOME].usd == 3


def test_a_write_whose_answer_was_lost_is_stored_once(archive, tmp_path):
    journal, commits = begun(tmp_path / "1/run"), []

    @sa.event.listens_for(archive.engine, "commit")
    def lose_every_other(connection):
        commits.append(connection.connection.commit())
        if len(commits) % 2:
            raise sa.exc.OperationalError("COMMIT", {}, OSError("The connection broke."))

    [run] = mirrored(archive, "1", journal.directory, StepStarted("a#1", False))
    assert ([event.kind for event in archive.events(run.id, 0)], len(commits)) == (
        ["PipelineStarted", "StageStarted"],
        2,
    )


def test_pruning_takes_old_runs_whole_and_leaves_their_spending_and_submitted_runs_that_wait(
    archive, tmp_path
):
    journal = begun(tmp_path / "1/run", datetime.now(UTC).isoformat())
    spend(journal, 1, at=0)
    mirrored(archive, "1", journal.directory)
    Requests(archive.engine).submit("kept", "p", "", "file", b"")
    with archive.engine.begin() as connection:
        connection.execute(tables.runs.update().values(state="waiting"))
    assert [archive.prune(datetime.now(UTC) + timedelta(hours=hours)) for hours in (-1, 1)] == [0, 1]
    with archive.engine.connect() as connection:
        left = [connection.scalars(sa.select(table.c.run)).all() for table in (tables.chunks, tables.events)]
    assert (left, archive.spent_by_repository(LONG_AGO)[HOME].usd) == ([["kept"], []], 1)


def test_a_question_takes_one_answer_and_a_silent_run_reads_as_stopped(archive):
    requests = Requests(archive.engine)
    requests.submit("run", "p", "100% Sure", "file", b"")
    assert [requests.answer("run", "q", errand, errand) for errand in "ab"] == [True, False]
    assert requests.answered("run") == {"q": "a"}
    with archive.engine.begin() as connection:
        connection.execute(tables.runs.update().values(state="running", updated=0))
    [run] = archive.runs(Filters("", "p", "stopped", "0% sure", (2e10, "")), 5)
    assert (run.state, run.is_at_rest, archive.runs(Filters(words="1%e"), 5)) == ("stopped", False, [])
