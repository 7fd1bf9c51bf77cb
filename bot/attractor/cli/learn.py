"""`attractor learn` revises the playbook from a file of signals, and `attractor playbook` checks it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from attractor.cli import options
from attractor.cli.output import complain, say, show, show_json
from attractor.cli.signals import run_interruptibly
from attractor.record.faults import Fault

if TYPE_CHECKING:
    from attractor.runs.plan import Plan

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("signals", type=_FILE)
@click.option("--write", is_flag=True, help="Change the playbook in the working tree.")
@options.settings_from
@options.model
@options.max_usd
@options.as_json
@options.logs_root
@options.no_sandbox
def learn(
    signals: Path,
    write: bool,
    settings_from: str | None,
    model: str | None,
    max_usd: float | None,
    as_json: bool,
    logs_root: Path | None,
    no_sandbox: bool,
) -> None:
    """Draft changes to the playbook from a JSON file of signals.

    Exits with 1 if the run fails, or if the change scores worse on the repository's cases.
    """
    from tempfile import TemporaryDirectory

    from attractor.checks.playbook.document import Playbook
    from attractor.cli.attend import attend
    from attractor.evaluation.playbooks import Cases
    from attractor.record.artifacts import write_whole
    from attractor.record.entries import Choices
    from attractor.runs.launch import begin
    from attractor.runs.learning import revision_of
    from attractor.views.figures import effort
    from attractor.views.playbook import Difference, revision_for_terminal

    async def work(scratch: Path) -> int:
        plan, file = await _plan(signals, settings_from)
        choices = Choices(model=model, max_usd=max_usd, review=True)
        plan = replace(plan, choices=choices, directory=logs_root or plan.directory, sandboxed=not no_sandbox)
        cases = await Cases.named_by(plan.trusted, plan.subject.repository, scratch)
        result = await attend(lambda emit, asking: begin(replace(plan, emit=emit, interviewer=asking)))
        revision, old = revision_of(result), plan.params["playbook"]
        revised = Playbook.parse(revision.text)
        difference = Difference.between(Playbook.parse(old), revised)
        score = await cases.score(plan, revised.text) if cases and difference else None
        worse = bool(score and score.worse)
        if written := write and bool(difference) and not worse:
            if _text_of(file) != old:
                raise Fault(f"{file} was edited during the run, and is left as it is. Run this again.")
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file.resolve(), revised.saved_like(old))
        if as_json:
            ending = {"playbook": revised.text, "worse": worse, "written": written}
            show_json(difference.as_data() | ending | {"run_directory": str(result.directory)})
        else:
            show(revision_for_terminal(old, revision))
            say(f"\n{effort(result.seconds, result.usage)}. The run is kept in {result.directory}", err=True)
        if score:
            (complain if worse else lambda text: say(text, err=True))(score.summary)
        if difference and not worse:
            say(f"Wrote {file}" if written else "To change the playbook, add --write.", err=True)
        return int(worse)

    with TemporaryDirectory(prefix="attractor-") as scratch:
        raise SystemExit(run_interruptibly(work(Path(scratch))))


async def _plan(signals: Path, settings_from: str | None) -> tuple["Plan", Path]:
    """It revises the playbook of the working tree, which it also gives."""
    from attractor.checks.playbook.signals import PARAM, Signals
    from attractor.runs.directory import new_run_directory, runs_directory
    from attractor.runs.learning import PIPELINE, learning
    from attractor.runs.locate import from_shelf
    from attractor.runs.plan import Plan
    from attractor.runs.sources import Shelf
    from attractor.runs.trusted import Trusted

    environment, cwd, file = dict(os.environ), Path.cwd(), await working_playbook()
    given = Signals.parse(signals.read_bytes(), str(signals))
    trusted = await Trusted.around(cwd, environment, settings_from)
    params = {PARAM: given.model_dump_json(), "playbook": _text_of(file)}
    pipeline = from_shelf(PIPELINE, Shelf(trusted.files))
    directory = new_run_directory(runs_directory(environment))
    return await learning(Plan(pipeline, params, cwd, directory, environment, trusted)), file


file_option = click.option("--file", type=_FILE, help="The playbook. By default that of the working tree.")


@click.command()
@click.argument("paths", nargs=-1)
@file_option
@options.as_json
def playbook(paths: tuple[str, ...], file: Path | None, as_json: bool) -> None:
    """Check the playbook, and list its lessons, or those that apply to PATHS.

    Exits with 1 if a part of it can't be used.
    """
    from attractor.checks.playbook.document import Playbook
    from attractor.checks.playbook.lessons import Lessons
    from attractor.views.playbook import as_data

    if file is None:
        file = run_interruptibly(working_playbook())
        paths = tuple(os.path.relpath(path, file.parents[2]) for path in paths)
    read = Playbook.parse(existing_text(file))
    lessons = Lessons(read, 0, lambda complaint: None).applying(paths) if paths else read.lessons
    if as_json:
        show_json({"lessons": [*map(as_data, lessons)], "problems": read.complaints(str(file))})
    else:
        say("\n".join(f"{lesson.heading}: {lesson.text}" for lesson in lessons) or "No lesson applies.")
    for complaint in read.complaints(os.path.relpath(file)):
        complain(complaint)
    raise SystemExit(int(bool(read.problems)))


async def working_playbook() -> Path:
    """Where it is, or would be."""
    from attractor.checks.playbook.document import PATH
    from attractor.workspace.repository import Repository

    usual = (await Repository.open(Path.cwd(), os.environ)).root / PATH
    return max((file for file in usual.parent.glob("*") if file.name.lower() == usual.name), default=usual)


def existing_text(file: Path) -> str:
    if not file.exists():
        raise Fault(f"There is no playbook at {file}. Write one, or have `/attractor learn` propose one.")
    return _text_of(file)


def _text_of(file: Path) -> str:
    return file.read_bytes().decode(errors="replace") if file.exists() else ""
