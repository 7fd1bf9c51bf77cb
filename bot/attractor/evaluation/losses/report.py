"""A survey, for a person or for a program."""

from collections.abc import Iterator

from attractor.evaluation.losses.sightings import Cost
from attractor.evaluation.losses.survey import Survey, Tally
from attractor.record.templates import Templates
from attractor.record.usage import Usage
from attractor.views import figures
from attractor.views.lines import Line, Span, one_line

_MOST_ROWS = 8
_MOST_PLACES = 2
_templates = Templates(__file__)


def survey_for_terminal(survey: Survey) -> Iterator[Line]:
    runs = survey.endings.total()
    endings = ", ".join(f"{count:,} {state}" for state, count in survey.endings.most_common())
    unpriced = " Some tokens have no known price." if survey.unpriced else ""
    yield [
        Span(figures.counted(runs, "run"), "bold"),
        f" ({endings}): {_cost(survey.total)} in all steps.{unpriced}",
    ]
    losses, failures = survey.losses, survey.failures
    if not (losses or failures):
        yield ["No loss and no failure was found."]
    if losses:
        yield from ([], [Span("Losses, worst first", "bold")])
    for (kind, subject), tally in losses[:_MOST_ROWS]:
        yield [f"  {one_line(_said(kind, subject))}: {_often(tally, runs)}"]
        if cost := _cost(tally.cost, survey.total):
            yield [Span(f"    {cost}", "yellow")]
        yield _places(tally, runs)
    yield from _more(len(losses))
    if failures:
        yield from ([], [Span("Failures, commonest first", "bold")])
    for (subject, text), tally in failures[:_MOST_ROWS]:
        yield [Span(f"  {one_line(subject)}", "red"), f", {_often(tally, runs)}: {one_line(text, 140)}"]
        ways = (
            f"{way or 'not recovered'}{f' ({count:,})' if len(tally.recoveries) > 1 else ''}"
            for way, count in tally.recoveries.most_common(3)
        )
        yield [f"    {one_line('; '.join(ways))}"]
        yield _places(tally, runs)
    yield from _more(len(failures))
    if survey.untold:
        yield []
        yield [f"The transcripts of {figures.counted(survey.untold, 'run')} are missing, in whole or part."]
    if survey.unread:
        yield []
        yield [f"{figures.counted(len(survey.unread), 'run')} could not be read. {survey.unread[0]}"]


def survey_as_data(survey: Survey) -> dict[str, object]:
    def counts(tally: Tally) -> dict[str, object]:
        return {
            "times": tally.times,
            "runs": tally.runs,
            "steps": [place._asdict() for place in tally.places],
        }

    def cost(one: Cost) -> dict[str, float]:
        return {"usd": round(one.usd, 6), "tokens": round(one.tokens), "seconds": round(one.seconds, 3)}

    return {
        "runs": survey.endings.total(),
        "endings": dict(survey.endings),
        "total": cost(survey.total) | {"unpriced": survey.unpriced},
        "losses": [
            {
                "kind": kind,
                "subject": subject,
                "text": _said(kind, subject),
                **cost(tally.cost),
                **counts(tally),
            }
            for (kind, subject), tally in survey.losses
        ],
        "failures": [
            {
                "subject": subject,
                "text": text,
                "recovered": {way: count for way, count in tally.recoveries.most_common() if way},
                "unrecovered": tally.recoveries[""],
                **counts(tally),
            }
            for (subject, text), tally in survey.failures
        ],
        "without_transcripts": survey.untold,
        "unread": survey.unread,
    }


def _said(kind: str, subject: str) -> str:
    return _templates.render("loss", kind=kind, subject=subject)


def _often(tally: Tally, runs: int) -> str:
    times = "once" if tally.times == 1 else f"{tally.times:,} times"
    return f"{times} in {figures.counted(tally.runs, 'run')}" if runs > 1 and tally.times > 1 else times


def _cost(cost: Cost, whole: Cost | None = None) -> str:
    parts = (
        (figures.cost(Usage(usd=cost.usd)), cost.usd, whole and whole.usd),
        (figures.tokens(Usage(input=round(cost.tokens))), cost.tokens, whole and whole.tokens),
        (_time(cost.seconds), cost.seconds, whole and whole.seconds),
    )
    shown = (f"{text} ({_share(part / total)})" if total else text for text, part, total in parts if part)
    return ", ".join(shown) or ("" if whole else "nothing spent")


def _time(seconds: float) -> str:
    return figures.duration(seconds) if seconds < 3600 else f"{seconds / 3600:,.1f} h"


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _places(tally: Tally, runs: int) -> Line:
    named = [f"{place.run} {place.step}".strip() if runs > 1 else place.step for place in tally.places]
    rest = ", …" if named[_MOST_PLACES:] else ""
    return [Span(f"    at {one_line(', '.join(named[:_MOST_PLACES]), 400) or 'the end'}{rest}", "dim")]


def _more(count: int) -> Iterator[Line]:
    if count > _MOST_ROWS:
        yield [Span(f"  and {count - _MOST_ROWS:,} more, which --json lists", "dim")]
