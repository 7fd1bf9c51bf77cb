"""What a run is about, in one line."""

from collections.abc import Mapping

from attractor.views.lines import one_line

_TELLING = ("title", "description", "goal", "issue")


def title_of(params: Mapping[str, str]) -> str:
    text = next(filter(None, (params.get(name, "").strip() for name in _TELLING)), "")
    return one_line(text.partition("\n")[0].removeprefix("# "))
