"""Scores a revised playbook on the cases that the settings name."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from attractor.record.entries import Choices
from attractor.record.faults import Fault
from attractor.runs.plan import Plan
from attractor.runs.trusted import Trusted
from attractor.workspace.repository import Repository


class Score(NamedTuple):
    worse: bool
    summary: str


@dataclass(frozen=True)
class Cases:
    directory: Path

    @classmethod
    async def named_by(cls, trusted: Trusted, repository: Repository, scratch: Path) -> "Cases | None":
        """As the default branch has them. It raises what it can before anything is spent."""
        if not (named := trusted.settings.playbook.cases):
            return None
        from attractor.evaluation.cases import read_cases

        home = PurePosixPath(named)
        inside = not home.is_absolute() and ".." not in home.parts
        listed = await repository.entries(trusted.commit, str(home)) if inside else {}
        files = {PurePosixPath(path): entry for path, entry in listed.items()}
        if not (
            found := {
                path: one for path, one in files.items() if path.parent == home and path.suffix == ".json"
            }
        ):
            raise Fault(
                f'`playbook.cases` is "{named}", where the default branch has no cases. '
                "Commit those of `attractor eval build` there, or remove the setting."
            )
        (directory := scratch / home).mkdir(parents=True, exist_ok=True)
        for path, entry in found.items():
            (directory / path.name).write_text(await repository.read(entry), "utf-8")
        read_cases(directory)
        return cls(directory)

    async def score(self, plan: Plan, text: str) -> Score:
        """Against the default branch's playbook. What can't be scored in full is a fault, and no pass."""
        from attractor.evaluation.cases import read_cases
        from attractor.evaluation.trying import try_files

        trusted, verdicts = plan.trusted, []
        files = {PurePosixPath(trusted.playbook_path).name: text}
        for kind in sorted({case.kind for case in read_cases(self.directory)}, reverse=True):
            verdict = await try_files(
                self.directory,
                plan.subject.repository,
                trusted,
                files,
                plan.environment,
                plan.directory / "scores",  # one directory, and so one cap, for both kinds
                kind,
                trusted.settings.playbook.cases_usd,
                choices=Choices(model=plan.choices.model),
            )
            if not (verdict.complete and verdict.cases):
                raise Fault(
                    f"The change could not be scored in full. {verdict.summary} Run this again. "
                    "If the cap was reached, raise `playbook.cases_usd` or keep fewer cases."
                )
            verdicts.append(verdict)
            if verdict.worse:
                break
        return Score(verdicts[-1].worse, " ".join(verdict.summary for verdict in verdicts))
