"""`attractor eval`: scores a pipeline on a repository's own history."""

import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from attractor.cli import options
from attractor.cli.output import say, show, show_json
from attractor.cli.signals import run_interruptibly
from attractor.record.faults import Fault

if TYPE_CHECKING:
    from attractor.evaluation.cases import Case, Kind
    from attractor.evaluation.entry import Entry
    from attractor.evaluation.past import Source
    from attractor.evaluation.running import Terms

Command = TypeVar("Command", bound=Callable[..., None])

_COUNT = click.IntRange(min=1)
_EXISTING = click.Path(exists=True, path_type=Path)
_jobs = click.option(
    "--jobs", type=_COUNT, metavar="N", help="Cases at once. By default 4, or 1 with `services`."
)
_SCORING = (
    click.argument("cases", type=_EXISTING),
    click.option(
        "--out",
        type=options.DIRECTORY,
        metavar="DIR",
        required=True,
        help="Keep it here. The same DIR resumes.",
    ),
    click.option(
        "--pipeline", metavar="FILE_OR_NAME", help="By default bug-fix, and the repository's review."
    ),
    click.option("--kind", type=click.Choice(["issue", "review"]), help="Only cases of this kind."),
    click.option("--limit", type=_COUNT, metavar="N", help="Only the first N cases of each kind, by id."),
    click.option(
        "--repeats", type=_COUNT, metavar="N", default=1, help="Attempts at each case. By default 1."
    ),
    _jobs,
    options.total_usd,
    click.option("--dry-run", is_flag=True, help="Print the estimate, and spend nothing."),
    options.model,
    options.only_model,
    options.worker,
    options.params,
    options.cwd,
    options.settings_from,
    options.as_json,
)


def _scoring(command: Command) -> Command:
    for option in reversed(_SCORING):
        command = option(command)
    return command


@click.group("eval")
def evaluate() -> None:
    """Score a pipeline and a model on this repository's own history."""


@evaluate.command()
@click.option("--out", type=options.DIRECTORY, metavar="DIR", required=True, help="Write the cases here.")
@click.option("--ref", metavar="REF", default="HEAD", help="Whose history to read. By default HEAD.")
@click.option("--limit", type=_COUNT, metavar="N", default=30, help="Stop at N issue cases. By default 30.")
@click.option("--commits", type=_COUNT, metavar="N", default=1000, help="Read the last N. By default 1,000.")
@click.option("--swe-bench", type=_EXISTING, metavar="FILE", help="Validate these instances instead.")
@_jobs
@options.cwd
@options.settings_from
@options.as_json
def build(
    out: Path,
    ref: str,
    limit: int,
    commits: int,
    swe_bench: Path | None,
    jobs: int | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Make cases of past fixes and of the commits that caused them. No model is called."""
    from attractor.evaluation.building import Builder
    from attractor.evaluation.reports import build_as_data, build_for_terminal
    from attractor.evaluation.running import usual_jobs
    from attractor.evaluation.swe_bench import read_instances

    async def work() -> int:
        source = await _source(given)
        builder = Builder(source, out, limit, jobs or usual_jobs(source), _tell)
        built = await (
            builder.from_cases(read_instances(swe_bench)) if swe_bench else builder.from_history(ref, commits)
        )
        shallow = bool(source.repository.shallow_commits)
        say(build_for_terminal(built, out, shallow), err=as_json or not built.cases)
        if as_json:
            show_json(build_as_data(built, out))
        return int(not built.cases)

    raise SystemExit(run_interruptibly(work()))


@evaluate.command()
@_scoring
def run(**given: Any) -> None:
    """Score a pipeline on CASES: a directory from `eval build`, or a file of SWE-bench instances.

    Exits with 0 if every attempt was scored, whatever the score.
    """
    import asyncio

    from attractor.evaluation.records import MANIFEST, Records
    from attractor.evaluation.reports import scores_as_data, scores_for_terminal
    from attractor.evaluation.running import evaluate, owed

    records = Records(given["out"].resolve())

    async def work() -> int:
        entry, cases, terms = await _prepared(given)
        due = [attempt.kind for case in cases for attempt in owed(records, case, terms.repeats)]
        if not _announced(entry, due, terms, given):
            return 0
        try:
            await evaluate(entry, cases, records.directory, terms)
        except asyncio.CancelledError:
            if not (records.directory / MANIFEST).exists():
                raise
        show(scores_for_terminal(records), err=given["as_json"])
        if given["as_json"]:
            show_json(scores_as_data(records))
        return int(any(attempt.status != "scored" for attempt in records.attempts()))

    raise SystemExit(run_interruptibly(work()))


@evaluate.command()
@click.argument("first", metavar="A", type=_EXISTING)
@click.argument("second", metavar="B", type=_EXISTING)
@click.option(
    "--plot",
    "plot_file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.svg",
    help="Where the plot goes. By default, comparison.svg in B.",
)
@options.as_json
def compare(first: Path, second: Path, plot_file: Path | None, as_json: bool) -> None:
    """Set two evaluations side by side, in a table and a plot."""
    from attractor.evaluation.plot import plot
    from attractor.evaluation.records import Records
    from attractor.evaluation.reports import comparison_as_data, comparison_for_terminal, named
    from attractor.evaluation.scores import compared

    plot_file = plot_file or second / "comparison.svg"
    if plot_file.suffix.lower() != ".svg":
        raise click.BadParameter("the plot is an SVG, so end its name with .svg.", param_hint="--plot")
    sides = Records(first), Records(second)
    comparisons = compared(*sides)
    titles = [f"{letter}: {named(side, comparisons)}" for letter, side in zip("AB", sides, strict=True)]
    plot_file.parent.mkdir(parents=True, exist_ok=True)
    plot_file.write_text(plot(comparisons, titles), encoding="utf-8")
    if as_json:
        show_json({"plot": str(plot_file), **{one.kind: comparison_as_data(one) for one in comparisons}})
        return
    show([*titles, *(line for one in comparisons for line in ("", *comparison_for_terminal(one)))])
    say(f"\nRanges are 95% intervals, and changes are paired by case. The plot is {plot_file}")


@evaluate.command()
@_scoring
@click.option("--generations", type=_COUNT, metavar="N", default=3, help="Rounds of edits. By default 3.")
def evolve(generations: int, **given: Any) -> None:
    """Have a model improve one pipeline's prompts. Half of CASES are held apart, and decide what is kept.

    The result is files for .github/attractor/, below --out. Nothing is applied.
    """
    from attractor.evaluation.evolving import FILES, Evolver, divided
    from attractor.evaluation.reports import templates

    out = given["out"].resolve()

    async def work() -> int:
        entry, cases, terms = await _prepared(given)
        kind, *others = {case.kind for case in cases}
        if others:
            raise Fault("These cases are for two pipelines. Choose one, with --kind or --pipeline.")
        evolver = Evolver(entry, kind, *divided(cases), out, terms, _tell)
        evolver.check()
        if not _announced(entry, [kind] * (len(cases) * terms.repeats * (generations + 1)), terms, given):
            return 0
        evolution, spent = await evolver.evolve(generations), terms.purse.usage
        files = shlex.quote(str(out / FILES / ".github"))
        say(
            templates.render("evolved", evolution=evolution, out=out, files=files, spent=spent),
            given["as_json"],
        )
        if given["as_json"]:
            show_json(
                evolution.model_dump(mode="json") | {"files": evolution.files, "spent": spent.model_dump()}
            )
        return int(not evolution.complete)

    raise SystemExit(run_interruptibly(work()))


def _tell(text: str) -> None:
    say(text, err=True)


async def _source(given: dict[str, Any]) -> "Source":
    from attractor.evaluation.past import Source

    return await Source.around(given["cwd"] or Path.cwd(), dict(os.environ), given["settings_from"])


async def _prepared(given: dict[str, Any]) -> tuple["Entry", list["Case"], "Terms"]:
    from attractor.evaluation.cases import KINDS, read_cases
    from attractor.evaluation.entry import Entry
    from attractor.evaluation.leaks import Surroundings
    from attractor.evaluation.purse import Purse
    from attractor.evaluation.records import Records
    from attractor.evaluation.reports import progress
    from attractor.evaluation.running import Terms, usual_jobs
    from attractor.evaluation.swe_bench import read_instances
    from attractor.record.entries import Choices

    place, out, source = given["cases"], given["out"], await _source(given)
    every = read_cases(place) if place.is_dir() else read_instances(place)
    kinds = [given["kind"]] if given["kind"] else KINDS
    worker = given["worker"] and given["worker"].replace("amplifier-agent", "coding-agent")
    choices = Choices(model=given["model"], only_model=given["only_model"], worker=worker)
    entry = await Entry.of(source, kinds, given["pipeline"], choices, given["params"])
    cases = entry.select([case for case in every if case.kind in kinds], given["limit"])
    terms = Terms(
        Purse(given["max_usd"], Records(out).spent),
        await Surroundings.of(source, [place, out]),
        given["repeats"],
        given["jobs"] or usual_jobs(source),
        lambda attempt: _tell(progress(attempt)),
    )
    return entry, cases, terms


def _announced(entry: "Entry", due: Sequence["Kind"], terms: "Terms", given: dict[str, Any]) -> bool:
    """Says what it may cost. False if that is all that was wanted."""
    from attractor.evaluation.reports import templates
    from attractor.record.usage import Usage

    each, purse = {kind: entry.estimate(kind) for kind in set(due)}, terms.purse
    estimate = sum((each[kind] for kind in due), Usage())
    facts = {"attempts": len(due), "cap": purse.usd}
    text = templates.render(
        "estimate", **facts, estimate=estimate, spent=purse.usage, tokens=purse.budget.caps.tokens
    )
    say(text, err=given["as_json"] or not given["dry_run"])
    if given["dry_run"] and given["as_json"]:
        show_json(facts | {"estimate": estimate.model_dump(), "spent": purse.usage.model_dump()})
    return not given["dry_run"]
