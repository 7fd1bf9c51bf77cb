"""A replay's result, for a person or for a program."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import takewhile

from attractor.evaluation.replaying.repeating import Replayed
from attractor.record.result import Result
from attractor.views import figures
from attractor.views.lines import Line, Span, printable

_WIDTH = 160


def replay_for_terminal(replayed: Replayed) -> Iterator[Line]:
    recorded, again = replayed.recorded, replayed.again
    if not replayed.divergences:
        yield [Span("The same", "bold green"), f": {_ending(again)}. No model was called."]
        return
    first, *later = replayed.divergences
    yield [Span(f"Diverges at {first.step or 'the end'}", "bold red"), f", in {first.what}."]
    pairs = zip(first.recorded.partition("\n")[0], first.replayed, strict=False)
    alike = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    for name, text, colour in (("recorded", first.recorded, "red"), ("replayed", first.replayed, "green")):
        for number, line in enumerate(text.split("\n")):
            start = 0 if number or alike < _WIDTH - 20 else alike - _WIDTH // 3
            shown = (
                f"{'…' if start else ''}{line[start : start + _WIDTH]}{'…' if line[start + _WIDTH :] else ''}"
            )
            yield [Span(f"  {'' if number else name:8}  ", "dim"), Span(printable(shown), colour)]
    yield []
    if later:
        yield [f"After it, {figures.counted(len(later), 'more step')} differed, still with the old replies."]
    yield [f"Recorded: {_ending(recorded)}. Replayed: {_ending(again)}."]
    yield from ([Span(remark, "dim")] for remark in replayed.remarks)


def replay_as_data(replayed: Replayed) -> dict[str, object]:
    sides = {"recorded": replayed.recorded, "replayed": replayed.again}
    return {
        "same": not replayed.divergences,
        "divergences": list(map(asdict, replayed.divergences)),
        **{
            name: {"state": one.state, "status": one.status, "steps": len(one.stages)}
            for name, one in sides.items()
        },
        "remarks": replayed.remarks,
    }


def _ending(result: Result) -> str:
    state = f"finished with {result.status}" if result.state == "finished" else result.state
    return f"{state} after {figures.counted(len(result.stages), 'step')}"
