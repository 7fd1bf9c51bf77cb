"""`check.ready`: the tests run at the base. It comes before any model, so a broken set-up costs nothing."""

from attractor.checks.proofs.comparing import fails, listed
from attractor.checks.proofs.inquiry import Inquiry
from attractor.checks.proofs.lab import ended, tail, trial
from attractor.checks.proofs.lane import NEEDS
from attractor.record.faults import Fault
from attractor.record.outcome import Outcome, Status

_SAMPLE = 3


async def ready(inquiry: Inquiry) -> Outcome:
    work = inquiry.work
    tests = await work.runnable(work.ground.base)
    whole = work.settings.regression == "full"
    needs = inquiry.visit.node.attributes.read("needs", NEEDS, "")
    if needs and not whole:
        raise Fault("This pipeline's proof needs the whole suite, which `regression: ci` rules out.")
    results = await inquiry.lab.at_base(None if whole else sorted(tests, key=len)[:_SAMPLE])
    counts = trial("", results).counts
    if results.exit_code is None:
        raise Fault(
            f"At the base, `{results.command}` {ended(None)}. Raise that, or set `regression: ci` to leave "
            "the whole suite to the repository's own checks."
        )
    if tests and not counts.keys() & ({"passed", "failed"} if whole else {"passed", "failed", "skipped"}):
        raise Fault(
            f"At the base, `{results.command}` ran no test. Check `setup` and `test` in "
            f".github/attractor.yml, and try them with `attractor doctor --tests`.\n{tail(results.output)}"
        )
    if needs == "passing" and "passed" not in counts:
        raise Fault(
            f"At the base, `{results.command}` passes no test, so nothing can be compared. Add tests."
        )
    said = ", ".join(f"{count:,} {state}" for state, count in counts.items()) or "no tests yet"
    failing = [key for key in results.cases if fails(results, key)]
    already = f" Failing already: {listed(failing)}." if failing else ""
    return Outcome(status=Status.SUCCESS, notes=f"At the base, `{results.command}`: {said}.{already}")
