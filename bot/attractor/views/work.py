"""A change and its proofs, for a person at a terminal or for a program."""

from collections.abc import Iterator

from attractor.record.work import Check, Commits, Dossier, Proof, Trial
from attractor.views.lines import Line, Span, indented

LANE: tuple[Check, ...] = ("red", "green", "cheat", "critic", "regression")
"""These are shown first, and in this order."""
_HEADINGS = {
    "red": "It changes existing tests:",
    "new_tests": "It changes existing tests:",
    "cheat": "This cheat passes the tests:",
    "faults": "They miss these faults:",
}


def proofs_of(dossier: Dossier) -> list[Proof]:
    """Once there are commits, only the proofs that are of those."""
    known = dossier.commits.checks if dossier.commits else dossier.proofs
    return [dossier.proofs[check] for check in dict.fromkeys((*LANE, *known)) if check in known]


def heading(proof: Proof) -> str:
    """For its patch."""
    return _HEADINGS.get(proof.id, "It concerns this:")


def is_script(trial: Trial) -> bool:
    """Its command is too long to repeat beside each of its runs."""
    return "\n" in trial.command.strip()


def scripts(proof: Proof) -> list[str]:
    return list(dict.fromkeys(one.command for one in proof.trials if is_script(one)))


def counts(trial: Trial) -> str:
    ran = sum(trial.counts.values()) - trial.counts.get("skipped", 0)
    failed = trial.counts.get("failed", 0) + trial.counts.get("broken", 0)
    if not trial.counts:
        return "timed out" if trial.exit_code is None else f"exit code {trial.exit_code}"
    return f"{ran:,} ran, {failed:,} failed, {trial.counts.get('skipped', 0):,} skipped"


def repeat_command(commits: Commits, feature: bool) -> str:
    return f"attractor prove {commits.head} --base {commits.base}{' --feature' * feature}"


def work_for_terminal(dossier: Dossier, to_take: bool = True) -> Iterator[Line]:
    definition, commits = dossier.definition, dossier.commits
    if definition:
        yield []
        if not definition.derived:
            yield from ([Span(definition.title, "bold")], [indented(definition.text)], [])
        yield [Span("Decided by", "bold")]
        for test in definition.tests:
            yield [
                f"  {test.name}",
                Span(f"  {test.criterion} {'' if definition.derived else test.path}".rstrip(), "dim"),
            ]
    yield []
    for proof in proofs_of(dossier):
        yield [Span("✓ ", "green") if proof.passed else Span("✗ ", "red"), proof.summary.partition("\n")[0]]
        for one in proof.trials:
            how = "As below." if is_script(one) else f"$ {one.command}"
            yield [Span(f"  {one.title}: {counts(one)}. {how}", "dim")]
        yield from ([Span(indented(indented(script)), "dim")] for script in scripts(proof))
        yield from ([Span(f"  {remark}", "yellow")] for remark in proof.remarks)
        if proof.patch:
            yield from ([f"  {heading(proof)}"], [indented(proof.patch)])
    if dossier.report and dossier.report.text:
        yield from ([], [Span(dossier.report.ending.replace("_", " ").capitalize(), "bold")])
        yield [indented(dossier.report.text)]
    if commits and commits.commits:
        stands = "proven" if commits.proven else "only the test" if commits.holds == "test" else "unproven"
        stands = "awaiting a decision" if commits.undecided else stands
        yield from ([], [Span(f"Commits ({stands})", "bold")])
        yield from ([f"  {commit.id[:7]} {commit.title}"] for commit in commits.commits)
    if commits and commits.commits and to_take:
        yield ["To read them: ", Span(f"git diff {commits.base[:12]} {commits.head[:12]}", "cyan")]
        yield ["To take them: ", Span(f"git merge {commits.head[:12]}", "cyan")]


def work_as_data(dossier: Dossier) -> dict[str, object]:
    parts = {"definition": dossier.definition, "commits": dossier.commits, "report": dossier.report}
    return {name: part and part.model_dump(exclude={"kind", "id"}) for name, part in parts.items()} | {
        "proofs": [proof.model_dump(exclude={"kind"}) for proof in proofs_of(dossier)]
    }
