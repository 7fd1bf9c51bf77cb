"""The findings of reviews in the marker's first format, which lists none. They are read from the text."""

import html
import re
from collections.abc import Iterator, Sequence

from attractor.checks.review.fingerprints import Lines
from attractor.checks.review.known import Known
from attractor.github.api import Api
from attractor.github.models import PostedReview, Pull
from attractor.github.pulls import Pulls
from attractor.jobs.review.notes import ReviewNote, ThreadNote
from attractor.record.proposals import stable_id

_OPENING = re.compile(r"(?:\A|\n\n---\n\n)\*\*(High|Medium|Low):\*\* (.*)\n")
_PLACE = re.compile(r"\n\[(`+) ?(.+):(\d{1,9}) ?\1\]\(\S+\)\n\n(`{3,})\n((?s:.*?))\n\4\n")
_MOST_LINES = 40


async def adopted(api: Api, pull: Pull, reviews: Sequence[PostedReview]) -> dict[str, Known]:
    notes = ((review, ReviewNote.read(review.body)) for review in reviews)
    old = {review.id: review for review, note in notes if note and not note.base and not note.known}
    if not old:
        return {}
    found = [one for review in old.values() for one in _in_body(review.body or "")]
    for comment in await Pulls(api).inline_comments(pull):
        if comment.review in old and comment.last_line and (note := ThreadNote.read(comment.body)):
            # GitHub cuts the hunk off after the lines that the comment is on.
            shown = [row[1:] for row in comment.hunk.split("\n") if row.startswith(("+", " "))]
            first = comment.first_line or comment.last_line
            count = min(comment.last_line - first + 1, _MOST_LINES, len(shown))
            told = _told(comment.body.partition("\n")[2])
            found += [
                _known(name, comment.path, first, shown, count, *words)
                for name, words in zip(note.ids, told, strict=False)
                if count > 0
            ]
    return {one.id: one for one in found}


def _in_body(body: str) -> Iterator[Known]:
    for severity, title, rest in _told(body):
        if place := _PLACE.match(rest):
            path, line, quote = place[2], place[3], place[5].split("\n")[:_MOST_LINES]
            name = stable_id(path, line, title)
            yield _known(name, path, int(line), quote, len(quote), severity, title, rest[place.end() :])


def _told(text: str) -> Iterator[tuple[str, str, str]]:
    """Each finding's severity, its title and all that follows that."""
    parts = iter(_OPENING.split(text.replace("\r\n", "\n"))[1:])
    for severity, title, rest in zip(parts, parts, parts, strict=True):
        yield severity.lower(), html.unescape(re.sub(r"\\(\W|_)", r"\1", title)), rest


def _known(
    name: str, path: str, line: int, shown: list[str], count: int, severity: str, title: str, body: str
) -> Known:
    """Its lines are the last `count` of those shown."""
    fingerprint = Lines(shown).fingerprint(range(len(shown) - count + 1, len(shown) + 1))
    words = {"severity": severity, "title": title, "body": body.strip().partition("\n\n")[0]}
    return Known.model_validate({"id": name, "path": path, "line": line, "fingerprint": fingerprint, **words})
