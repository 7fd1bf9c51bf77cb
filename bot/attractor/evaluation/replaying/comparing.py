"""Where a replay and its recorded run part."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import Literal

from attractor.checks.proofs.work import DIFF
from attractor.evaluation.recorded import Recorded, Talk, is_cut_short
from attractor.evaluation.replaying.noise import Meant, first_difference
from attractor.record.entries import Interrupted, Proposed, Step
from attractor.record.outcome import Outcome
from attractor.record.playbook import Revision
from attractor.record.proposals import Finding
from attractor.record.transcript import Message, Prompt, Reply, ToolResult
from attractor.record.work import Commits, Proof, Report

Kind = Literal["prompt", "tool_result", "conversation", "outcome", "proposal", "route", "ending"]

_LINES_SHOWN = 4
_HASHES = re.compile(r"^index \w+\.\.(\w+).*\n(?=(Binary files )?)", re.MULTILINE)
_UNSTEADY = ("internal.review.used",)


@dataclass(frozen=True)
class Divergence:
    step: str
    kind: Kind
    what: str
    recorded: str
    """From the first line that differs."""
    replayed: str


def divergences(old: Recorded, new: Recorded, meant: Meant) -> list[Divergence]:
    """In the order in which the replay came to them."""
    unended = old.ended is None or old.ended.state == "stopped" or bool(old.ended.halted)
    missing = [path for path in old.steps if path not in new.visits]
    offers, reoffers = _proposals(old), _proposals(new)
    found: list[tuple[float, Divergence]] = []
    overtaken = _overtaken(old, new)
    for number, (path, visit) in enumerate(new.visits.items()):
        before = old.visits.get(path)
        if before is None and (missing or not unended) and not any(old.talks(path).values()):
            instead = _beside(path, missing)
            found.append((number, Divergence(path, "route", "the route", instead or "(no such step)", path)))
            missing = [other for other in missing if other != instead]
        elif path in overtaken:
            found.append((number, Divergence(path, "route", "the route", overtaken[path], path)))
        elif difference := next(_of_step(old, new, visit, offers[path], reoffers[path], meant), None):
            found.append((number, difference))
    if missing:
        order, reached = {path: number for number, path in enumerate(new.visits)}, -1
        for path in old.steps:
            if path == missing[0]:
                break
            reached = max(reached, order.get(path, -1))
        # A step that stopped the replay comes before those that it kept from being reached.
        stops = [order[path] for path, visit in new.visits.items() if isinstance(visit, Interrupted)]
        gone = Divergence(missing[0], "route", "the route", missing[0], "(not reached)")
        found.append((max([reached, *stops]) + 0.5, gone))
    if not found and not unended and (endings := [_ending(old), _ending(new)])[0] != endings[1]:
        return [Divergence("", "ending", "the ending", *endings)]
    return [difference for _, difference in sorted(found, key=lambda pair: pair[0])]


def _overtaken(old: Recorded, new: Recorded) -> dict[str, str]:
    """In each walk, the first step that comes too early, with the one whose turn it was."""
    walks: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, (run, other) in enumerate(((new, old), (old, new))):
        for path in (path for path in run.visits if path in other.visits):
            walks[path.rpartition("/")[0]][side].append(path)
    swaps = ([pair for pair in zip(*walk, strict=True) if pair[0] != pair[1]] for walk in walks.values())
    return dict(pairs[0] for pairs in swaps if pairs)


def _beside(path: str, missing: list[str]) -> str:
    """The recorded step that this one took the place of."""
    return next((other for other in missing if other.rpartition("/")[0] == path.rpartition("/")[0]), "")


def _ending(run: Recorded) -> str:
    return f"{run.ended.state}, with {run.ended.status}" if run.ended else "none"


def _of_step(
    old: Recorded,
    new: Recorded,
    visit: Step | Interrupted,
    offered: dict[str, str],
    again: dict[str, str],
    meant: Meant,
) -> Iterator[Divergence]:
    path, of_texts = visit.path, partial(_of_texts, meant, visit.path)
    yield from _of_talks(old, new, path, meant)
    if (before := old.steps.get(path)) is None:
        return
    if isinstance(visit, Interrupted):
        yield Divergence(path, "outcome", "the outcome", _verdict(before.outcome), f"stopped: {visit.reason}")
        return
    one, other = before.outcome, visit.outcome
    if (one.status, one.preferred_label) != (other.status, other.preferred_label):
        yield Divergence(path, "outcome", "the outcome", _verdict(one), _verdict(other))
    for key in sorted({*one.context_updates, *other.context_updates} - {*_UNSTEADY}):
        values = (_as_text(outcome.context_updates.get(key)) for outcome in (one, other))
        yield from of_texts(
            "outcome", "the command's output" if key == "tool.output" else f"the value {key}", *values
        )
    yield from of_texts("outcome", "the outcome's notes", one.notes, other.notes)
    yield from of_texts("proposal", "its changes to files", _changes(old, path), _changes(new, path))
    for name in sorted({*offered, *again}):
        yield from of_texts("proposal", name, offered.get(name, "(none)"), again.get(name, "(none)"))


def _changes(run: Recorded, step: str) -> str:
    """A file's hash would show a date inside it. For a binary file, though, the patch has nothing else."""
    file = run.directory / "steps" / step / DIFF
    patch = file.read_text("utf-8", "replace") if file.exists() else ""
    return _HASHES.sub(lambda found: f"blob_{found[1]}\n" if found[2] else "", patch)


def _verdict(outcome: Outcome) -> str:
    label = f" → {outcome.preferred_label}" if outcome.preferred_label else ""
    return _from(f"{outcome.status}{label}. {outcome.notes}".strip(), 0)


def _as_text(value: object) -> str:
    return (
        value if isinstance(value, str) else json.dumps(value, indent=1, sort_keys=True).replace("\\n", "\n")
    )


def _proposals(run: Recorded) -> defaultdict[str, dict[str, str]]:
    """For each step, the gist of what it proposed."""
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for entry in (entry for entry in run.entries if isinstance(entry, Proposed)):
        match entry.proposal:
            case Finding() as one:
                state = "stands" if one.stands else "dropped"
                checks = ", ".join(item.check for item in one.evidence)
                found[entry.path][f"the finding {one.id}"] = (
                    f"{one.path}:{one.line} {state}; checked: {checks}"
                )
            case Proof() as proof:
                found[entry.path][f'the proof "{proof.id}"'] = "holds" if proof.passed else "fails"
            case Commits() as commits:
                found[entry.path]["the commits"] = "proven" if commits.proven else "not proven"
            case Report() as report:
                found[entry.path]["the report"] = f"{report.ending}\n{report.text}"
            case Revision() as revision:
                found[entry.path]["the playbook"] = revision.text
    return found


def _of_talks(old: Recorded, new: Recorded, path: str, meant: Meant) -> Iterator[Divergence]:
    """What a delegate met comes before its report to the step."""
    olds, news = old.talks(path), new.talks(path)
    settled = path in old.steps
    found = {}
    for name in {**olds, **news}:
        tries = list(zip_longest(olds.get(name, []), news.get(name, [])))
        pairs = (
            difference
            for number, pair in enumerate(tries, 1)
            for difference in _of_talk(path, *pair, settled and number == len(tries), meant)
        )
        found[name] = next(pairs, None)
    own = found.pop("")
    early = own and own.kind == "prompt"
    yield from filter(None, (own, *found.values()) if early else (*found.values(), own))


def _of_talk(
    path: str, old: Talk | None, new: Talk | None, whole: bool, meant: Meant
) -> Iterator[Divergence]:
    """A recorded conversation that is not `whole` may have been cut off anywhere."""
    if old is None or new is None:
        if whole or (old and old.replies):
            said = ("a conversation" if talk else "(none)" for talk in (old, new))
            yield Divergence(path, "conversation", "the number of conversations", *said)
        return
    whose = f" of {old.delegate}" if old.delegate else ""
    of_texts = partial(_of_texts, meant, path)
    yield from of_texts("prompt", f"the system prompt{whose}", old.opening.system, new.opening.system)
    yield from of_texts(
        "prompt", f"the tools{whose}", *(", ".join(talk.opening.tools) for talk in (old, new))
    )
    turn, calls = 0, {}
    for one, other in zip_longest(old.messages, new.messages):
        if not whole and (one is None or is_cut_short(one) or (other and is_cut_short(other))):
            return
        where = f"after reply {turn}{whose}" if turn else f"at the start{whose}"
        if type(one) is not type(other):
            yield Divergence(path, "conversation", f"what comes {where}", _told(one), _told(other))
            return
        if isinstance(one, Reply):
            turn, calls = turn + 1, {call.id: call for call in one.calls}
        elif isinstance(one, Prompt) and other:
            yield from of_texts("prompt", f"the prompt {where}", one.text, other.text)
        elif isinstance(one, ToolResult) and other:
            call = calls.get(one.call_id)
            named = f"{call.name} {call.arguments[:100]}" if call else "a tool"
            yield from of_texts("tool_result", f"the result of {named}, {where}", one.text, other.text)


def _told(message: Message | None) -> str:
    return f"a {message.kind}: {_from(message.text, 0)}".strip(": ") if message else "(the end)"


def _of_texts(meant: Meant, path: str, kind: Kind, what: str, old: str, new: str) -> Iterator[Divergence]:
    if (line := first_difference(old, new, meant)) is not None:
        place = f", line {line + 1}" if line else ""
        yield Divergence(path, kind, f"{what}{place}", _from(old, line), _from(new, line))


def _from(text: str, line: int) -> str:
    return "\n".join(text.split("\n")[line : line + _LINES_SHOWN]).rstrip() or "(nothing)"
