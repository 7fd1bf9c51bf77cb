"""`attractor skill`: gives coding agents the pipeline expert."""

import os
from pathlib import Path

import click

from attractor.cli import options
from attractor.cli.output import say, show_json
from attractor.record.faults import Fault


@click.command()
@click.option(
    "--to",
    "directories",
    multiple=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="A directory of skills. By default, this repository's .agents/skills and .claude/skills.",
)
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if a copy is out of date.")
@click.option("--force", is_flag=True, help="Replace files of the skill that have been edited.")
@options.as_json
def skill(directories: tuple[Path, ...], check: bool, force: bool, as_json: bool) -> None:
    """Install the skill that teaches coding agents to write pipelines."""
    from attractor.runs.expert import HOMES, NAME, skill_files, update_for
    from attractor.runs.sources import Folder
    from attractor.workspace.files import FileRefused, Files

    named = [directory.expanduser().resolve() for directory in directories]
    repository, fresh = Folder.around(Path.cwd(), Path.cwd()).files, skill_files()
    homes = [(Files(path, path), ".") for path in named] or [(repository, home) for home in HOMES]
    copies = {
        os.path.relpath(files.root / home / NAME): (files, update_for(files, home, fresh))
        for files, home in homes
    }
    stale = [shown for shown, (_, update) in copies.items() if update.changes]
    edited = [
        os.path.relpath(files.root / name) for files, update in copies.values() for name in update.edited
    ]
    if edited and not (check or force):
        raise Fault(
            f"{', '.join(edited)}: edited by hand, so nothing was written. To replace that, add --force."
        )
    for files, update in () if check else copies.values():
        files.root.mkdir(parents=True, exist_ok=True)
        try:
            files.change(update.changes)
        except FileRefused as refusal:
            raise Fault(f"{refusal} Name another directory of skills with --to.") from None
    if as_json:
        show_json({"stale" if check else "written": stale})
    else:
        said = "{} is absent or differs. Run `attractor skill` without --check." if check else "Wrote {}"
        say("\n".join(said.format(shown) if shown in stale else f"{shown} is up to date" for shown in copies))
    raise SystemExit(int(check and bool(stale)))
