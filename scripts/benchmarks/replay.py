"""Replays commits as pull requests through `attractor action`, and checks each review against git."""

import argparse
import re
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from scripts.benchmarks.history import TRAITS, choose
from scripts.benchmarks.probing import ProbingReviewer
from tests.standins.github import GitHubStandIn, git
from tests.standins.models import ModelStandIn
from tests.standins.runner import Runner

# As in the Action, -I keeps the checkout's own packages off the import path.
_COMMAND = [sys.executable, "-I", "-m", "attractor"]
# A cheap model, so that the largest diff stays within a review's default budget.
_MODEL = "openai-compatible/gpt-4o-mini"
_MOST_INLINE = 50
_MOST_PATCH_BYTES = 400_000
_COLUMNS = ("files", "reported", "inline", "clipped", "in body", "left out", "suggestions", "lookups")
_SUGGESTION = re.compile(r"^(`{3,})suggestion\n(.*?)\n\1$", re.MULTILINE | re.DOTALL)


class Replay:
    """One pull request, reviewed and judged."""

    def __init__(self, case, seed, directory):
        self.case = case
        self.counts = Counter()
        self.reviewer = ProbingReviewer(f"{seed} {case.head}")
        self._text_at_head = cache(self._read)
        with GitHubStandIn(directory / "github") as hub, ModelStandIn(self.reviewer) as models:
            hub.import_commit(case.source, case.base, "main")
            hub.import_commit(case.source, case.head, "change")
            message = git.output(case.source, "log", "-1", "--format=%B", case.head).decode(errors="replace")
            title, _, body = message.partition("\n")
            pull = hub.open_pull("change", title=title, body=body.strip() or None)
            variables = models.environment("openai-compatible") | {"ATTRACTOR_MODEL": _MODEL}
            self._job = Runner(directory, hub, variables).job(pull).run(command=_COMMAND)
        self._changes = pull.changes()
        self.counts["files"] = len(self._changes)
        self.result = "crashed" if self._crashed else self._job.outputs["result"]
        self.failures = [
            *(f"the model stand-in refused a request: {reason}" for reason in models.refused),
            *_refusals(hub.requests),
            *self._lookups(),
            *self._quotes(),
            *self._outcome(hub.reviews(pull)),
        ]

    @property
    def _crashed(self):
        wrote_outputs = Path(self._job.environment["GITHUB_OUTPUT"]).exists()
        return not wrote_outputs or "Traceback (most recent call last)" in self._job.stderr

    def _lookups(self):
        for lookup in self.reviewer.lookups:
            name, path = lookup.call.name, lookup.call.arguments["path"]
            self.counts["lookups"] += 1
            expected = f"{path}:" if name == "grep" else f"{lookup.call.arguments['offset']}\t"
            if self._is_regular(path) and not lookup.answer.startswith(expected):
                yield f"{name} of {path} gave: {lookup.answer[:200]!r}"

    def _quotes(self):
        for probe in self.reviewer.probes:
            self.counts["reported"] += 1
            if not probe.recorded:
                yield f"{_named(probe)} was copied, yet refused: {probe.answer[:200]!r}"

    def _outcome(self, reviews):
        job = self._job
        if self._crashed or len(reviews) != 1:
            yield f"exit code {job.code} and {len(reviews)} reviews: {job.stderr[-1000:]}"
            return
        (review,) = reviews
        gaps = re.findall(r"(?m)^- (.*)", review["body"].partition("\n---\n")[0])
        only_size = gaps and all(gap.startswith("Not read in full") for gap in gaps)
        if (self.result, job.code) != (("incomplete", 0) if only_size else ("reviewed", 0)):
            yield f"ended as {self.result} with exit code {job.code}: {job.stderr[-1000:]}"
        if review["commit_id"] != self.case.head:
            yield f"the review is of {review['commit_id']}"
        if not self.reviewer.probes and not only_size and (path := self._reviewable(review)):
            yield f"no reviewer saw a line to quote, though lines were added to {path}"
        yield from self._findings(review)

    def _reviewable(self, review):
        """A file with something to quote, unless the review says that it skipped as many."""
        paths = [path for path, change in self._changes.items() if re.search(r"\n\+.*\S", change.patch)]
        skipped = re.search(r"([\d,]+) skipped \(", review["body"])
        return len(paths) > _number(skipped) and paths[0]

    def _findings(self, review):
        recorded = [probe for probe in self.reviewer.probes if probe.recorded]
        texts = [review["body"], *(comment["body"] for comment in review["comments"])]
        absent = []
        for probe in recorded:
            heading = f":** {probe.title}\n"
            comment = next((each for each in review["comments"] if heading in each["body"]), None)
            if (times := sum(text.count(heading) for text in texts)) > 1:
                yield f"{_named(probe)} is posted {times} times"
            elif comment:
                yield from self._inline(probe, comment)
            elif times:
                yield from self._in_body(probe, review)
            else:
                absent.append(probe)
        self.counts["left out"] = len(absent)
        stated = _number(re.search(r"(?m)^([\d,]+) more findings? did not fit", review["body"]))
        if len(absent) != stated or any(probe.title not in self._job.summary for probe in absent):
            yield f"the review owns to leaving out {stated}, and lacks: {', '.join(map(_named, absent))}"
        if self._job.outputs["findings"] != str(len(recorded)):
            yield f"the job's output counts {self._job.outputs['findings']} of {len(recorded)} findings"

    def _inline(self, probe, comment):
        first, last = span = comment.get("start_line", comment["line"]), comment["line"]
        self.counts["inline"] += 1
        self.counts["clipped"] += span != probe.span
        numbers = range(first, last + 1)
        at_head = self._text_at_head(comment["path"])[first - 1 : last]
        if comment["path"] != probe.path or at_head != [probe.lines.get(number) for number in numbers]:
            yield f"{_named(probe)} is on {comment['path']}:{first}-{last}, which is not what it quotes"
        if probe.in_one_hunk and span != probe.span:
            yield f"{_named(probe)} lies in one hunk, yet was clipped to {first}-{last}"
        offered = [text for _, text in _SUGGESTION.findall(comment["body"]) if text.endswith(probe.title)]
        self.counts["suggestions"] += len(offered)
        # Applied to any lines but those quoted, a suggestion would corrupt the file.
        if offered != ([probe.suggestion] if probe.suggestion and span == probe.span else []):
            yield f"{_named(probe)} suggested {probe.suggestion!r}, and {first}-{last} offers {offered}"

    def _in_body(self, probe, review):
        self.counts["in body"] += 1
        first, last = probe.span
        fragment = f"#L{first}" + (f"-L{last}" if last > first else "")
        link = review["body"].partition(f":** {probe.title}\n")[2].strip().partition("\n")[0]
        if not link.endswith(f"/{self.case.head}/{quote(probe.path)}{fragment})"):
            yield f"{_named(probe)} links to {link}"
        has_room = len(review["comments"]) < _MOST_INLINE
        if probe.in_one_hunk and has_room and len(self._changes[probe.path].patch) < _MOST_PATCH_BYTES:
            yield f"{_named(probe)} lies in one hunk, yet is not beside the code"

    def _is_regular(self, path):
        entry = git.text(self.case.source, "--literal-pathspecs", "ls-tree", self.case.head, "--", path)
        return entry.startswith("100")

    def _read(self, path):
        content = git.output(self.case.source, "cat-file", "blob", f"{self.case.head}:{path}")
        return [line.removesuffix("\r") for line in content.decode(errors="replace").split("\n")]


def _refusals(requests):
    for request in requests:
        # The bot learns that it may post by asking for the author's review, which GitHub always refuses.
        asks_permission = request.path.endswith("/requested_reviewers") and request.status == 422
        if request.status not in range(200, 300) and not asks_permission:
            yield f"GitHub answered {request.status} to {request.method} {request.path}"


def _named(probe):
    return "{} at {}:{}-{}".format(probe.place, probe.path, *probe.span)


def _number(found):
    return int(found[1].replace(",", "")) if found else 0


def _row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _tally(counter):
    return ", ".join(f"{name} {count}" for name, count in counter.items())


def _arguments():
    parser = argparse.ArgumentParser(prog="scripts/replay-commits", description=__doc__)
    parser.add_argument("sources", metavar="GIT_DIR", nargs="+", type=Path, help="a repository; only read")
    parser.add_argument("--count", type=int, default=12, help="commits from each repository (default: 12)")
    parser.add_argument("--seed", type=int, default=0, help="decides the commits and findings (default: 0)")
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error("--count must be at least 1")
    for source in arguments.sources:
        if not source.is_dir() or git.run(source, "rev-parse", "--verify", "HEAD^").returncode:
            parser.error(f"{source} is not a git repository with two commits or more")
    return arguments


def main():
    arguments = _arguments()
    totals, places, traits = Counter(), Counter(), Counter(dict.fromkeys(TRAITS, 0))
    failures, replayed = {}, 0
    header = ("repository", "commit", "traits", "result", *_COLUMNS, "checks")
    _row(*header)
    _row(*["---"] * len(header))
    for source in arguments.sources:
        for case in choose(source.resolve(), arguments.count, arguments.seed):
            with TemporaryDirectory(prefix="attractor-replay-") as directory:
                replay = Replay(case, arguments.seed, Path(directory))
            replayed += 1
            totals += replay.counts
            traits.update(case.traits)
            places.update(probe.place for probe in replay.reviewer.probes)
            if replay.failures:
                failures[f"{source} {case.base[:10]}...{case.head[:10]}"] = replay.failures
            counts = (replay.counts[column] for column in _COLUMNS)
            verdict = "FAILED" if replay.failures else "passed"
            _row(source, case.head[:10], " ".join(sorted(case.traits)), replay.result, *counts, verdict)
    _row("total", replayed, "", "", *(totals[column] for column in _COLUMNS), f"{len(failures)} failed")
    print(f"\nCommits: {_tally(traits)}.\nFindings: {_tally(places)}.")
    for name, reasons in failures.items():
        print(f"\n{name}", *(f"- {reason}" for reason in dict.fromkeys(reasons)), sep="\n")
    if not totals["reported"]:
        raise SystemExit("error: no commit had a line to report on, so nothing was checked.")
    raise SystemExit(int(bool(failures)))


if __name__ == "__main__":
    main()
