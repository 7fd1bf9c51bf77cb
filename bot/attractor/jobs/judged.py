"""What a repository's people did with the findings that the bot posted, for a training set."""

import json
from collections.abc import AsyncIterator

from attractor.checks.review.known import Known
from attractor.evaluation.training.exporting import Posted
from attractor.evaluation.training.preferences import Asked, Judged, Label
from attractor.github.api import Api
from attractor.github.models import Pull
from attractor.jobs.review.memory import Memory
from attractor.record.templates import Templates
from attractor.record.transcript import Opening, Prompt, ToolCall

_templates = Templates(__file__)


async def judged_pulls(api: Api, most: int) -> AsyncIterator[Posted]:
    """Among the newest pull requests."""
    async for item in api.pages("/pulls", state="all"):
        pull = Pull.model_validate(item)
        if posted := await _posted(api, pull):
            yield posted
        if not (most := most - 1):
            return


async def _posted(api: Api, pull: Pull) -> Posted | None:
    memory = await Memory.read(api, pull)
    labels = {name: label for name, known in memory.known.items() if (label := _label(memory, known))}
    if not labels:
        return None
    # The pull request's own diff may have lost the lines since. A comment keeps the hunk that it was on.
    hunks = {item["id"]: item["diff_hunk"] async for item in api.pages(f"/pulls/{pull.number}/comments")}
    shown, findings = set(), []
    for ours in memory.threads:
        for known in (memory.known[name] for name in ours.note.ids if name in labels):
            if hunk := hunks.get(ours.opening.id):
                shown.add((known.path, hunk))
                findings.append(Judged(known.id, _report(known, hunk), labels[known.id]))
    opening = Opening(
        version=1, system=_templates.render("reviewer"), tools=("report_finding", "report_outcome")
    )
    prompt = Prompt(text=_templates.render("hunks", hunks=sorted(shown)))
    heads = frozenset(note.head for note in memory.notes)
    return Posted(f"{api.access.repository}#{pull.number}", heads, Asked(opening, [prompt], findings))


def _label(memory: Memory, known: Known) -> Label | None:
    """Only maintainers are heard in a thread. One that is still open has not been judged."""
    said = [one for ours in memory.threads if known.id in ours.note.ids for one in ours.conversation]
    words = next((one.body for one in reversed(said) if not one.body.startswith("<!--")), "")
    if known.state == "dismissed":
        return Label(False, "maintainer", words)
    if known.state == "withdrawn" and words:
        return Label(False, "maintainer_reply", words)
    return Label(True, "fixed") if known.state in ("fixed", "gone") else None


def _report(known: Known, hunk: str) -> ToolCall:
    """A marker holds no quote. A hunk ends at the last line of its comment."""
    count = int(known.fingerprint.partition(".")[0])
    quote = "\n".join([line[1:] for line in hunk.split("\n")[1:] if line[:1] in "+ "][-count:])
    arguments = known.model_dump(include={"path", "line", "severity", "title", "body"}) | {"quote": quote}
    return ToolCall(id="", name="report_finding", arguments=json.dumps(arguments))
