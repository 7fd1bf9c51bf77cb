"""Two evaluations side by side, as one SVG file that needs nothing else."""

from collections.abc import Sequence

from attractor.evaluation.reports import amount, ranged, templates, verdict
from attractor.evaluation.scores import Comparison, Row
from attractor.views.lines import one_line

_LEFT, _WIDTH = 210, 380
_TOP, _HEADING, _ROW = 92, 40, 62


def plot(comparisons: Sequence[Comparison], titles: Sequence[str]) -> str:
    sections, y = [], _TOP
    for comparison in comparisons:
        shown = [row for row in comparison.rows if row.first or row.second]
        rows = [_row(row, y + _HEADING + number * _ROW) for number, row in enumerate(shown)]
        sections.append({"y": y, "comparison": comparison, "rows": rows})
        y += _HEADING + len(rows) * _ROW
    legend = [one_line(title, 110) for title in titles]
    return (
        templates.render("plot", sections=sections, titles=legend, height=y, left=_LEFT, width=_WIDTH) + "\n"
    )


def _row(row: Row, y: int) -> dict[str, object]:
    metric, sides = row.metric, (row.first, row.second)
    top = 1.0 if metric.unit == "rate" else max(one.high or one.value for one in sides if one)

    def x(value: float) -> float:
        return round(_LEFT + _WIDTH * value / (top or 1), 1)

    marks = [
        {
            "side": number,
            "y": y - 9 + 16 * number,
            "x": x(one.value),
            "ends": [x(one.value if end is None else end) for end in (one.low, one.high)],
            "label": amount(metric, one.value),
        }
        for number, one in enumerate(sides)
        if one
    ]
    return {
        "y": y,
        "title": metric.title,
        "higher_is_better": metric.higher_is_better,
        "marks": marks,
        "top": amount(metric, top) if top else "",
        "change": ranged(metric, row.change, signed=True) if row.change else "",
        "verdict": verdict(row),
    }
