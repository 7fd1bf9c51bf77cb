"""The losses and failures that a run's journal shows."""

import re
from collections import defaultdict
from collections.abc import Iterator

from attractor.evaluation.losses.sightings import Cost, Failure, Loss, signature
from attractor.evaluation.recorded import Recorded
from attractor.record.entries import Ended, Interrupted, Resumed, Spent, Step
from attractor.record.outcome import Status
from attractor.record.paths import node_of

_CAP = re.compile(r"reached its (limit|share|cap)|max_visits|timed out after|outgrew the|kept being cut off")
_KILLED = "The run was killed."


class Steps:
    """The cost of a step that came to an outcome is counted under one kind at most."""

    def __init__(self, run: Recorded) -> None:
        self._run = run
        outer = self._outer = {path[: cut.start()] for path in run.visits for cut in re.finditer("/", path)}
        self._steps = [step for step in run.steps.values() if not step.routing and step.path not in outer]
        self._counted: set[str] = set()
        self._next_visit: dict[int, int] = {}
        latest: dict[str, int] = {}
        for number, step in enumerate(self._steps):
            # The same for each visit to a node, in each visit to the graphs around it.
            if (place := re.sub(r"#\d+", "", step.path)) in latest:
                self._next_visit[latest[place]] = number
            latest[place] = number

    @property
    def seconds(self) -> float:
        """Of all visits together. Branches make that more than the run took."""
        visits = (entry for entry in self._run.entries if isinstance(entry, Step | Interrupted))
        return sum(
            visit.seconds for visit in visits if visit.path not in self._outer and not self._waits(visit)
        )

    def sightings(self) -> Iterator[Loss | Failure]:
        recoveries: dict[int, str] = {}
        for number in reversed(range(len(self._steps))):
            if _failed(self._steps[number]):
                later = self._next_visit.get(number, -1)
                recoveries[number] = recoveries[later] if later in recoveries else self._recovery(number)
        returns = set(self._next_visit.values())
        for number, step in enumerate(self._steps):
            if number in recoveries:
                yield Failure(
                    node_of(step.path), signature(step.outcome.notes), step.path, recoveries[number]
                )
            yield from self._of_step(number, step, number in returns)
        ended = self._run.ended
        if ended and ended.state == "failed" and all(recoveries.values()) and not ended.halted:
            yield Failure("the run", signature(ended.reason), "", "")
        yield from self._cuts()
        yield from self._stops()

    def _of_step(self, number: int, step: Step, is_a_return: bool) -> Iterator[Loss | Failure]:
        node, outcome, paid = node_of(step.path), step.outcome, step.path in self._run.usage_by_path
        retries = outcome.context_updates.get(f"internal.retry_count.{node}")
        if outcome.status is not Status.SUCCESS and _CAP.search(outcome.notes[:300]):
            yield Loss("cap", node, step.path, self._count([step] if _failed(step) else []))
        elif _failed(step) and number in self._next_visit:
            yield Loss("rework", node, step.path, self._count([step, *self._until_next_visit(number)]))
        elif step.path in self._counted:
            return
        elif _failed(step) and (paid or retries):
            yield Loss("failed", node, step.path, self._count([step]))
        elif isinstance(retries, int):
            yield Loss("retry", node, step.path, self._earlier_tries(step, retries))
            yield Failure(node, "It had to be tried again.", step.path, "a retry passed")
        elif is_a_return and paid and not self._run.choices.review:  # a review returns for its next part
            yield Loss("loop", node, step.path, self._count([step]))

    def _until_next_visit(self, number: int) -> list[Step]:
        """Without the steps of branches that only ran at the same time."""
        ours, between = self._steps[number].path, self._steps[number + 1 : self._next_visit[number]]
        return [step for step in between if not _in_other_branches(ours, step.path)]

    def _recovery(self, number: int) -> str:
        if number not in self._next_visit:
            ended = self._run.ended
            return "the run went on without it" if ended and ended.state == "finished" else ""
        between = self._until_next_visit(number)
        acted = (step for step in between if step.path in self._run.usage_by_path or self._waits(step))
        by = ", ".join(dict.fromkeys(node_of(step.path) for step in acted))
        return f"it passed after {by}" if by else "it passed at its next visit"

    def _waits(self, visit: Step | Interrupted) -> bool:
        """A gate's time is a person's. Its question has the id of its step."""
        return visit.path in self._run.proposals

    def _count(self, steps: list[Step]) -> Cost:
        cost = Cost()
        for step in steps:
            if step.path not in self._counted and not self._waits(step):
                self._counted.add(step.path)
                usage = self._run.usage_by_path.get(step.path)
                cost += Cost(usage.usd, usage.tokens, step.seconds) if usage else Cost(seconds=step.seconds)
        return cost

    def _earlier_tries(self, step: Step, retries: int) -> Cost:
        """The journal has one time for all tries, so that is shared out evenly."""
        earlier = self._run.talks(step.path)[""][-retries - 1 : -1]
        usages = [reply.usage for talk in earlier for reply in talk.replies]
        seconds = step.seconds * retries / (retries + 1)
        return Cost(sum(usage.usd for usage in usages), sum(usage.tokens for usage in usages), seconds)

    def _cuts(self) -> Iterator[Loss]:
        """A step that is cut off begins anew, or never ends. A kill leaves no entry, only a resume."""
        at_work = defaultdict[str, Cost](Cost)
        for entry in self._run.entries:
            match entry:
                case Spent():
                    at_work[entry.path] += Cost(entry.usage.usd, entry.usage.tokens)
                case Step():
                    at_work.pop(entry.path, None)
                case Interrupted(waiting=False) if entry.path not in self._outer:
                    cost = at_work.pop(entry.path, Cost()) + Cost(seconds=entry.seconds)
                    yield Loss("cut_off", signature(entry.reason), entry.path, cost)
                case Resumed():
                    yield from (Loss("cut_off", _KILLED, path, cost) for path, cost in at_work.items())
                    at_work.clear()

    def _stops(self) -> Iterator[Loss | Failure]:
        step = ""
        for entry in self._run.entries:
            if isinstance(entry, Interrupted) and entry.path not in self._outer:
                step = step or entry.path
            elif isinstance(entry, Ended):
                if entry.state == "stopped" and not entry.halted:
                    recovery = "" if entry is self._run.ended else "it was resumed"
                    yield Failure("the run", signature(entry.reason), step, recovery)
                if entry.out_of_budget:
                    yield Loss("cap", "the run", step, Cost())
                step = ""


def _failed(step: Step) -> bool:
    return step.outcome.status in (Status.FAIL, Status.RETRY)


def _in_other_branches(one: str, other: str) -> bool:
    """Their paths part at the name of a branch, which unlike a visit has no number."""
    pairs = zip(one.split("/"), other.split("/"), strict=False)
    return "#" not in next((ours + theirs for ours, theirs in pairs if ours != theirs), "#")
