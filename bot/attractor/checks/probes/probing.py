"""Runs a `check.probes` node: its expectations are pinned with the graph, and it observes for itself."""

import asyncio
import json
import os
from collections.abc import Iterator
from itertools import islice

from attractor.checks.command import run_command
from attractor.checks.probes.extracting import joined
from attractor.checks.probes.judging import Verdict, as_data, judge, passed
from attractor.checks.probes.observing import missed, observe_files
from attractor.checks.probes.reading import MAX_BYTES, Malformed, read
from attractor.checks.probes.searching import TooSlow
from attractor.checks.probes.shapes import Contract, Observations, Trace
from attractor.engine.nodes import Visit
from attractor.graph.commands import UnsafeCommand
from attractor.graph.model import Node
from attractor.record.outcome import Outcome, Status
from attractor.record.secrets import Secrets
from attractor.workspace.files import FileRefused
from attractor.workspace.process import Observation

TRACE_VARIABLE = "ATTRACTOR_TRACE_FILE"
MAX_OUTPUT_BYTES = 10_000_000

_TRACE = "trace.json"
_REPORTED = {"services": "service", "distributed": "distributed"}
"""The sections that only the command can observe, each with its kind."""
_MOST_NOTED = 20
_LONGEST_NOTE = 300
_LONGEST_TAIL = 2_000


def contract_of(node: Node) -> Contract:
    """Raises `Malformed` too if it could never pass, or never fail."""
    name = f"the `expect` of {node.title}"
    contract = read(Contract, node.attributes["expect"], name)
    sections = [key for key, value in contract.expectations if value]
    if not sections:
        raise Malformed(name, ["expectations: there are none, so nothing would be checked. Add one."])
    needing = [key for key in sections if key in ("terminal", *_REPORTED)]
    if needing and not node.attributes.get("tool_command", "").strip():
        raise Malformed(
            name, [f"expectations.{needing[0]}: this needs a command. Give the node a tool_command."]
        )
    return contract


async def probe(visit: Visit) -> Outcome:
    contract, ran, reported = contract_of(visit.node), None, Observations()
    try:
        if visit.node.attributes.get("tool_command", "").strip():
            ran, reported = await _run(visit)
        verdicts = await _verdicts(visit, contract, ran, reported)
    except (UnsafeCommand, FileRefused, Malformed, TooSlow) as trouble:
        # The work under test can cause each of these, so they are verdicts and no faults.
        return Outcome.failure(str(trouble))
    visit.log("probes.json", json.dumps(as_data(verdicts), indent=2))
    if passed(verdicts):
        return Outcome(status=Status.SUCCESS, notes=f"{len(verdicts)} of {len(verdicts)} probes passed.")
    return Outcome.failure("\n".join(_account(verdicts, ran, visit.run.journal.secrets)))


async def _run(visit: Visit) -> tuple[Observation, Observations]:
    """The trace lies in a scratch directory that is new, so no earlier step can have left one."""
    async with visit.workspace.shell(writable=True) as shell:
        ran = await run_command(visit, shell, MAX_OUTPUT_BYTES, {TRACE_VARIABLE: shell.scratch_path(_TRACE)})
        if not os.path.lexists(shell.scratch / _TRACE):
            return ran, Observations()
        with shell.scratch_files.open(_TRACE) as file:
            return ran, read(Trace, file.read(MAX_BYTES + 1), f"${TRACE_VARIABLE}").observations


async def _verdicts(
    visit: Visit, contract: Contract, ran: Observation | None, reported: Observations
) -> list[Verdict]:
    wanted = contract.expectations
    try:
        files = visit.workspace.files.within(visit.node.attributes.get("directory", "").strip() or ".")
    except FileRefused as refusal:
        seen, misses = dict[str, object](), [missed("directory", None, str(refusal))]
    else:
        seen, misses = await asyncio.to_thread(observe_files, files, wanted, reported)
    if ran and ran.exit_code is None:
        misses.append(missed("terminal", None, "the command was stopped at its limit of time"))
    elif ran and max(len(ran.output.encode()), len(ran.errors.encode())) > MAX_OUTPUT_BYTES:
        # Its middle is gone, and a forbidden pattern may have been there.
        misses.append(
            missed("terminal", None, f"the command printed over {MAX_OUTPUT_BYTES // 1_000_000} MB")
        )
    elif ran:
        seen["terminal"] = {"exitCode": ran.exit_code, "stdout": ran.output, "stderr": ran.errors}
    told = reported.as_json()
    for section, kind in _REPORTED.items():
        if getattr(wanted, section) and section in told:
            seen[section] = told[section]
        elif getattr(wanted, section):
            misses.append(
                missed(kind, None, f"the command left no observations.{section} in ${TRACE_VARIABLE}")
            )
    judged = await judge(joined(Observations.model_validate(seen), wanted, contract.label))
    return [*judged, *(one._replace(label=one.label or contract.label) for one in misses)]


def _account(verdicts: list[Verdict], ran: Observation | None, secrets: Secrets) -> Iterator[str]:
    """Secrets are blotted out first, since half of one would no longer be known."""
    failed = [verdict for verdict in verdicts if verdict.failures]
    yield f"{len(failed)} of {len(verdicts)} probes failed."
    lines = (
        secrets.redact(f"{one.title}: {line}")[:_LONGEST_NOTE] for one in failed for line in one.complaints()
    )
    yield from islice(lines, _MOST_NOTED)
    if any(lines):
        yield "There are more."
    if ran and any(one.kind == "terminal" for one in failed) and (said := (ran.output + ran.errors).strip()):
        yield f"The command printed:\n{secrets.redact(said)[-_LONGEST_TAIL:]}"
