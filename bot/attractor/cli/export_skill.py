"""`attractor export skill`: the playbook as a skill package, for any agent that reads those."""

import re
from pathlib import Path

import click

from attractor.cli import options
from attractor.cli.learn import existing_text, file_option, working_playbook
from attractor.cli.output import say, secrets, show_json
from attractor.cli.signals import run_interruptibly
from attractor.record.faults import Fault


def _name(context: click.Context, option: click.Parameter, value: str) -> str:
    if len(value) > 64 or not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", value):
        raise click.BadParameter("use up to 64 lower-case letters, digits and single hyphens.")
    return value


@click.command("skill")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="The directory that holds skills, such as .claude/skills. By default the current one.",
)
@click.option("--name", default="playbook", callback=_name, help="Of the skill and of its directory.")
@file_option
@click.option("--force", is_flag=True, help="Replace a different skill of that name.")
@options.as_json
def export_skill(out: Path, name: str, file: Path | None, force: bool, as_json: bool) -> None:
    """Write the playbook as a skill package, in OUT/NAME/SKILL.md."""
    from attractor.checks.playbook.document import Playbook
    from attractor.record.artifacts import write_whole
    from attractor.views.figures import counted
    from attractor.views.playbook import skill_text

    source = file or run_interruptibly(working_playbook())
    playbook = Playbook.parse(existing_text(source))
    if complaints := playbook.complaints(str(source)):
        raise Fault("\n".join([*complaints, "Nothing was exported."]))
    if not playbook.lessons:
        raise Fault(f"{source} has no lessons, so nothing was exported. Add some below a heading of paths.")
    text = secrets().redact(skill_text(playbook, name, "this repository" if file else source.parents[2].name))
    target = out / name / "SKILL.md"
    if target.exists() and target.read_bytes() != text.encode() and not force:
        raise Fault(f"{target} is already there, and differs. To replace it, add --force.")
    target.parent.mkdir(parents=True, exist_ok=True)
    write_whole(target, text)
    if as_json:
        show_json({"path": str(target), "name": name, "lessons": len(playbook.lessons)})
    else:
        say(f"Wrote {target}, with {counted(len(playbook.lessons), 'lesson')}.")
