"""Remembers what happens between reviews, in the marker of the last one."""

from collections.abc import Callable

from attractor.github.pulls import Pulls
from attractor.jobs.review.notes import ReviewNote
from attractor.jobs.review.setting import Setting
from attractor.record.faults import Fault


async def amend(setting: Setting, changes: Callable[[ReviewNote], dict[str, object]]) -> None:
    """The review is read afresh, as another job may have amended it. Before the first there is no place."""
    if setting.runner.dry_run:
        return
    pulls = Pulls(setting.api)
    for review in (await pulls.our_reviews(setting.pull))[-1:]:
        if review.body and (note := ReviewNote.read(review.body)):
            marker = note.model_copy(update=changes(note)).marker
            await pulls.edit_review(setting.pull, review, marker + review.body.partition("\n")[2])


async def dismiss(setting: Setting, ids: tuple[str, ...]) -> None:
    """For a finding that has no thread to resolve."""
    if unknown := [name for name in ids if name not in setting.memory.known]:
        raise Fault(f"This pull request has no finding {unknown[0]}. The check run lists their ids.")
    await amend(setting, lambda note: {"dismissed": tuple(sorted({*note.dismissed, *ids}))})
    setting.memory.settle(ids, "dismissed")
