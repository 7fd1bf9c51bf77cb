"""Finds the commit that brought a bug in: by blame of the fixed lines, and then by the fix's own test."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from attractor.checks.proofs.comparing import state_in
from attractor.checks.suites.results import Results
from attractor.evaluation.cases import Bug, IssueCase, ReviewCase
from attractor.evaluation.examiner import Examiner, Key, Unusable, examining
from attractor.evaluation.past import Source
from attractor.evaluation.tasks import speaks_of_a_fix
from attractor.record.faults import Fault
from attractor.workspace.diff import FileDiff, compared

MAX_LINES = 2_000
_MOST_SUSPECTS = 3
_INERT = re.compile(r"\s*($|#(\s|$)|//|/\*|\*(\s|/|$))")
_BLAMED = re.compile(r"^([0-9a-f]{40,64}) (\d+) \d+.*\n(?:[^\t].*\n)*?filename (.*)\n\t(.*)", re.MULTILINE)

Lines = dict[str, set[int]]
Sign = Literal["passes", "same", "other"]


async def origin_of(examiner: Examiner, case: IssueCase, key: Key) -> ReviewCase:
    """Raises Unusable if no commit can be held to account."""
    source, fix = examiner.source, case.fix
    assert fix
    changed = (await compared(source.repository, case.base, fix)).values()
    files = [file for file in changed if source.is_code(file.old_path) and file.status != "added"]
    exact = await _blame(source, case.base, {file.old_path: set(_lines(file, False)) for file in files})
    blamed = exact or await _blame(
        source, case.base, {file.old_path: set(_lines(file, True)) for file in files}
    )
    reason = "The fix touches no line that can be blamed."
    for head in sorted(blamed, key=lambda name: -sum(map(len, blamed[name].values())))[:_MOST_SUSPECTS]:
        try:
            base = await _reviewable(source, head)
            evidence = await _evidence(examiner, key, base, head)
            if evidence == "blame" and not (len(exact) == 1 and speaks_of_a_fix(case.task)):
                raise Unusable("The test can't tell where the bug came in, and blame alone is not clear.")
        except Unusable as unusable:
            reason = str(unusable)
            continue
        lines = {path: tuple(sorted(numbers)) for path, numbers in blamed[head].items()}
        bug = Bug(fix=fix, summary=case.task.partition("\n")[0], lines=lines, evidence=evidence)
        message = await source.repository.git.text("log", "-1", "--no-show-signature", "--format=%B", head)
        return ReviewCase(id=f"review-{head[:10]}", base=base, head=head, task=message.strip(), bugs=(bug,))
    raise Unusable(reason)


def _lines(file: FileDiff, beside_additions: bool) -> Iterator[int]:
    """In the old file: the lines that were removed, or else those on each side of what was added."""
    shift = 0
    for hunk in file.hunks:
        number = max(hunk.lines.start, 1) - shift
        for _, line in hunk.numbered():
            if line[0] == "+":
                shift += 1
                yield from (number - 1, number) if beside_additions else ()
                continue
            if line[0] == "-":
                shift -= 1
                yield number
            number += 1


async def _blame(source: Source, commit: str, lines: Lines) -> dict[str, Lines]:
    """For each commit, its lines among these, under the paths and numbers that it gave them."""
    git = source.repository.git.with_settings(("core.quotePath", "false"), ("blame.ignoreRevsFile", ""))
    found: dict[str, Lines] = defaultdict(lambda: defaultdict(set))
    for path, numbers in lines.items():
        if not numbers:
            continue
        text = await git.text("blame", "--line-porcelain", "--no-textconv", "-w", "-M", commit, "--", path)
        for number, (origin, then, name, line) in enumerate(_BLAMED.findall(text), 1):
            if number in numbers and not _INERT.match(line):
                found[origin][name].add(int(then))
    return found


async def _reviewable(source: Source, head: str) -> str:
    """Gives its parent."""
    parents = (await source.repository.git.text("rev-parse", f"{head}^@")).split()
    if len(parents) != 1:
        raise Unusable("The lines come from a merge, or from the first commit that is here.")
    files = (await compared(source.repository, parents[0], head)).values()
    if sum(len(file.changed("+")) + len(file.changed("-")) for file in files) > MAX_LINES:
        raise Unusable(f"The commit that wrote the lines changes over {MAX_LINES:,}.")
    return parents[0]


async def _evidence(
    later: Examiner, key: Key, base: str, head: str
) -> Literal["regression", "new_code", "blame"]:
    hidden, _ = await later.work.split(later.base, key.solved)
    async with examining(later.source, head) as then:
        await then.work.store.unpack(await later.work.store.pack(key.solved, []))

        async def signs(commit: str) -> dict[str, Sign]:
            tree = await then.work.store.overlay(await then.tree_of(commit), hidden)
            results = await then.lab.tests(tree, key.files or None, key.patience)
            return {name: _sign(name, results, key.red) for name in key.fail_to_pass}

        try:
            await then.lab.suite()
        except Fault:
            return "blame"
        after, before = await signs(head), await signs(base)
    pairs = {(before[name], after[name]) for name in key.fail_to_pass}
    if pairs & {("passes", "same"), ("passes", "other")}:
        return "regression"
    if ("other", "same") in pairs:
        return "new_code"
    if pairs != {("other", "other")}:
        raise Unusable("The test shows that the bug came in with another commit than the blamed one.")
    return "blame"


def _sign(name: str, results: Results, red: Results) -> Sign:
    """Whether it passes, fails as it did just before the fix, or does anything else."""
    if (state := state_in(results, name)) == "passed":
        return "passes"
    alike = state == state_in(red, name) == "failed"
    return (
        "same" if alike and _gist(results.cases[name].message) == _gist(red.cases[name].message) else "other"
    )


def _gist(message: str) -> list[str]:
    """Without the frames and addresses, which move as the code does."""
    frames = re.compile(r'\s*(at |File "|\S+:\d+: in )|    ')
    kept = (line for line in message.split("\n") if not frames.match(line))
    return [re.sub(r"0x[0-9a-fA-F]+|:\d+", "", line) for line in kept]
