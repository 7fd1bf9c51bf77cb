"""An investigation, a simulation or an improvement, as plain text and as a table's rows."""

import json
import re
import shlex
from collections.abc import Callable
from pathlib import Path

from attractor.record.studies import (
    FULL_MARK,
    Figure,
    Improvement,
    Investigation,
    Scenario,
    Simulation,
    Study,
)
from attractor.record.templates import Templates
from attractor.views import markdown
from attractor.views.lines import Line, Span, aligned, one_line


def amount(value: float) -> str:
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e15 else f"{value:.4g}"


def changed(scenario: Scenario) -> str:
    return ", ".join(f"{name}={value}" for name, value in scenario.changes.items()) or "baseline"


def table(study: Simulation) -> list[list[str]]:
    """A heading, the baseline's mean and spread, and a row for each other scenario."""
    baseline, *others = study.scenarios
    usual = baseline.figures
    return [
        ["scenario", *usual],
        [changed(baseline), *(amount(one.mean) for one in usual.values())],
        ["  90% of its runs", *(f"{amount(one.low)} to {amount(one.high)}" for one in usual.values())],
        *([changed(one), *(_against(one, name, usual[name]) for name in usual)] for one in others),
    ]


def _against(scenario: Scenario, name: str, usual: Figure) -> str:
    mean = scenario.figures[name].mean
    if name not in scenario.moved:
        return f"{amount(mean)} (≈)"
    return f"{amount(mean)} ({'+' * (mean > usual.mean)}{amount(mean - usual.mean)})"


def _columns(rows: list[list[str]]) -> str:
    padded = aligned([[Span(one_line(cell) if row is rows[0] else cell) for cell in row] for row in rows])
    return "\n".join("".join(span.text for span in row) for row in padded)


def percent(share: float) -> str:
    """Rounded down, so that a score below the threshold never reads as equal to it."""
    return f"{int(share * 100 + 1e-9)}%"


def replayable(study: Simulation) -> str:
    """A block of code from which `replayable_in` takes it back. A replay needs only the baseline."""
    data = study.model_dump(mode="json", exclude={"concluded", "asked"})
    return markdown.fence(json.dumps(data | {"scenarios": data["scenarios"][:1]}), "json")


def replayable_in(comment: str) -> str:
    """Empty if it holds none. The last is ours, since the model's own text comes before it."""
    found = re.findall(r'^```+json\r?\n(\{"kind": "simulation".*\})\r?$', comment, re.MULTILINE)
    return str(found[-1]) if found else ""


FILTERS: dict[str, Callable[..., object]] = {
    "table": table,
    "replayable": replayable,
    "percent": percent,
    "of_full": lambda mark: f"{mark} of {FULL_MARK}",
}
_templates = Templates(__file__, columns=_columns, one_line=one_line, **FILTERS)


def study_as_text(study: Study) -> str:
    return _templates.render(f"studies/{study.kind}.txt", study=study)


def study_as_data(study: Study) -> dict[str, object]:
    data = study.model_dump(mode="json", exclude={"kind", "id", "concluded"})
    if isinstance(study, Investigation):
        for listed, hypothesis in zip(data["hypotheses"], study.hypotheses, strict=True):
            listed["standing"] = hypothesis.standing
    elif isinstance(study, Improvement) and study.best:
        data["best"] = study.rounds.index(study.best)
    return data


def study_for_terminal(study: Study, directory: Path) -> list[Line]:
    headline, _, rest = study_as_text(study).partition("\n")
    lines: list[Line] = [[], [Span(headline, "bold")], [rest]]
    if isinstance(study, Simulation):
        file, first = directory.resolve() / "artifacts" / f"{study.id}.json", study.variables[0]
        params = ("--param", f"simulation=@{file}", "--param", f"set={first.name}={first.other}")
        command = shlex.join(["attractor", "run", "simulate-replay", *params])
        lines += [[], ["To try other values, with no model call:"], [Span(f"  {command}", "cyan")]]
    return lines
