import pytest

from attractor.graph.model import Diagnostic, Place
from attractor.record.secrets import Secrets
from attractor.runs.linting import Linted
from attractor.views.diagnostics import lint_for_terminal
from attractor.views.lines import spans


@pytest.mark.parametrize(
    ("before", "shown"),
    [("a\x07 ", "a "), ("very-secret ", "[redacted] "), ("x" * 500, "…" + "x" * 60), ("日本", "日日本本")],
    ids=["control", "secret", "long", "wide"],
)
def test_the_caret_stands_under_its_column(before, shown):
    found = Diagnostic("rule", "error", "Wrong.", Place(1, len(before) + 1), fix="Mend it.")
    lines = lint_for_terminal(Linted("g.dot", f"{before}HERE", None, [found]), Secrets(["very-secret"]))
    _, source, caret, fix, *_ = ("".join(span.text for span in spans(line)) for line in lines)
    assert source.endswith("HERE")
    assert (caret, fix) == (f"    | {' ' * len(shown)}^", "  fix: Mend it.")
