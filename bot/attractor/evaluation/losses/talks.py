"""The losses and failures that a conversation shows."""

import re
from collections.abc import Iterator
from functools import cache

from attractor.checks.reproduction.outputs import Seen, breakage
from attractor.evaluation.losses.sightings import Cost, Failure, Loss, signature
from attractor.evaluation.recorded import Talk, is_cut_short
from attractor.llm.model import Endpoint
from attractor.record.paths import node_of
from attractor.record.transcript import Prompt, Reply, ToolResult
from attractor.record.usage import Usage
from attractor.workers.programs.choice import EDITING_TOOLS

_LEAST_CACHED = 4_096
"""Some models cache no shorter prompt."""
_SAMPLE = 10_000
_END = 2_000
_EXITED = re.compile(r"\[Exit code (\d+)\.\]\Z")


def sightings(talk: Talk, passed: bool) -> Iterator[Loss | Failure]:
    """`passed` is of its step."""
    yield from _cache_misses(talk)
    yield from _calls(talk, passed)
    for reply in talk.replies:
        if reply.stop == "length":
            yield Loss("cap", node_of(talk.step), talk.step, Cost(reply.usage.usd, reply.usage.tokens))


def _cache_misses(talk: Talk) -> Iterator[Loss]:
    """Each request begins with the whole of the last, so the provider could have had that in its cache."""
    sent = 0
    for message in talk.messages:
        if isinstance(message, Prompt) and message.dropped:
            sent = 0
        elif isinstance(message, Reply):
            usage, model = message.usage, message.model or talk.opening.model
            if sent >= _LEAST_CACHED and usage.cache_read < sent / 2:
                missed = min(sent - usage.cache_read, usage.input + usage.cache_write)
                usd = missed * _saving(model, usage.cache_write > usage.input) if usage.usd else 0
                yield Loss("cache_miss", model, talk.step, Cost(usd, missed))
            sent = usage.tokens - usage.output


@cache
def _saving(model: str, written: bool) -> float:
    """For one token that is read from the cache."""
    from attractor.llm.prices import priced

    provider, _, name = model.partition("/")
    endpoint = Endpoint(provider, name, "", "", "")
    missed = Usage(cache_write=_SAMPLE) if written else Usage(input=_SAMPLE)
    return max(priced(endpoint, missed).usd - priced(endpoint, Usage(cache_read=_SAMPLE)).usd, 0) / _SAMPLE


def _calls(talk: Talk, passed: bool) -> Iterator[Loss | Failure]:
    """A call bears an even share of the reply that made it."""
    calls = list(talk.calls())
    troubles = [_trouble(result) for _, _, result in calls]
    worked = {call.name: number for number, (_, call, _) in enumerate(calls) if not troubles[number]}
    last: dict[tuple[str, str], tuple[str, int]] = {}
    changes = 0
    for number, (reply, call, result) in enumerate(calls):
        cost = Cost(reply.usage.usd, reply.usage.tokens) * (1 / len(reply.calls))
        if is_cut_short(result):
            continue
        if trouble := troubles[number]:
            yield Loss("failed_call", call.name, talk.step, cost)
            otherwise = "its step passed without it" if passed else ""
            recovery = "a later call worked" if worked.get(call.name, -1) > number else otherwise
            yield Failure(call.name, signature(trouble, any_file=True), talk.step, recovery)
        elif call.name in EDITING_TOOLS:
            changes += 1  # to look again after an edit is no waste, even if nothing is new
        elif call.name != "report_outcome" and last.get((call.name, call.arguments)) == (
            result.text,
            changes,
        ):
            yield Loss("repeated_call", call.name, talk.step, cost)
        last[call.name, call.arguments] = result.text, changes


def _trouble(result: ToolResult) -> str:
    """A test that fails is an answer. A command that could not even be run is not."""
    if result.error:
        return result.text
    end = result.text[-_END:]
    if exited := _EXITED.search(end):
        return "\n".join(breakage(Seen(int(exited[1]), end[: exited.start()].strip()), "")[-1:])
    return ""
