"""Places a review's findings: beside the code where GitHub allows it, and in the body otherwise. Pure."""

from urllib.parse import quote

from attractor.checks.review.settling import Settlement
from attractor.github.anchors import MAX_BODY_BYTES, anchor
from attractor.github.models import DraftReview, InlineComment
from attractor.jobs.review.notes import ReviewNote, ThreadNote
from attractor.jobs.review.setting import Setting
from attractor.record.proposals import Finding
from attractor.record.result import Result
from attractor.runs.plan import Plan
from attractor.views.review import ReviewText
from attractor.workspace.diff import Change

MAX_INLINE_COMMENTS = 50
_ROOM_TO_SETTLE = 2_000
_BETWEEN_FINDINGS = "\n\n---\n\n"


def review_text(setting: Setting, plan: Plan, result: Result, settlement: Settlement) -> ReviewText:
    pull = setting.pull

    def link(finding: Finding) -> str:
        lines = f"L{finding.line}" + (f"-L{finding.last_line}" if finding.last_line > finding.line else "")
        return f"{pull.repository_url}/blob/{pull.head}/{quote(finding.path)}#{lines}"

    cap = setting.cap_usd if setting.is_near_the_cap else None
    return ReviewText(
        result, settlement, pull.head, plan.secrets, link, setting.memory.link, cap, setting.runner.elsewhere
    )


def draft_review(text: ReviewText, note: ReviewNote, change: Change | None) -> DraftReview:
    """Findings on the same lines share a comment. Without a change to anchor them in, all go in the body."""
    places: dict[tuple[str, tuple[int, int]], dict[str, str]] = {}
    outside = []
    for finding in text.settlement.new:
        lines = change and anchor(finding, change)
        if lines and ((finding.path, lines) in places or len(places) < MAX_INLINE_COMMENTS):
            place = finding.path, lines
            comment = text.comment(finding, suggest=lines == (finding.line, finding.last_line))
            together = places.get(place, {}) | {finding.id: comment}
            if len(_comment_body(together).encode()) <= MAX_BODY_BYTES - _ROOM_TO_SETTLE:
                places[place] = together
                continue
        outside.append(finding)
    marker = note.marker
    return DraftReview(
        commit=text.head,
        body=marker + text.body(outside, MAX_BODY_BYTES - len(marker)),
        comments=tuple(
            InlineComment(path=path, lines=lines, body=_comment_body(comments))
            for (path, lines), comments in places.items()
        ),
    )


def _comment_body(comments: dict[str, str]) -> str:
    return ThreadNote(ids=tuple(comments)).marker + _BETWEEN_FINDINGS.join(comments.values())
