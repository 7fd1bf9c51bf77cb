"""`check.new_tests`: the change adds tests, and they pass every time."""

from attractor.checks.proofs.comparing import described, listed, state_in, suspects
from attractor.checks.proofs.inquiry import Inquiry
from attractor.checks.proofs.lab import ended, tail, trial
from attractor.checks.proofs.red import taken_out
from attractor.graph import values
from attractor.record.outcome import Outcome

NEW = "new"
"""The name under which its proof lists the new cases."""


async def new_tests(inquiry: Inquiry) -> Outcome:
    """With `alone`, nothing but tests may change, and no test may stop passing."""
    work, lab, attributes = inquiry.work, inquiry.lab, inquiry.visit.node.attributes
    runs = max(attributes.read("runs", values.count, 3), 1)
    alone = attributes.read("alone", values.flag, False)
    tree, _ = await work.candidate()

    async def no(reason: str) -> Outcome:
        return await inquiry.refuted("new_tests", tree, reason)

    changed = await work.store.layer(work.ground.base, tree)
    if alone and (others := [path for path in changed if not work.is_test(path)]):
        return await no(f"Only tests may change. Put these back as they were: {listed(others)}.")
    if not (files := await work.test_files()):
        return await no("No test was added.")
    before = await lab.at_base(None if work.settings.regression == "full" else files)
    first = results = await lab.tests(tree, files)
    inquiry.trials.append(trial("The files with new tests", first))
    added = [key for key, case in first.cases.items() if key not in before.cases and case.state != "skipped"]
    if not added:
        return await no(f"`{first.command}` ran no test that is new.\n{tail(first.output)}")
    if alone and (lost := [key for key in suspects(before, first, changed) if key not in added]):
        return await no(
            f"The tests that there were must still pass, by their names.\n{described(lost, first)}"
        )
    for run in range(1, runs + 1):
        results = first if run == 1 else await lab.tests(tree, files)
        if results.exit_code is None:
            return await no(f"`{results.command}` {ended(None)}.")
        if wrong := [key for key in added if state_in(results, key) != "passed"]:
            return await no(f"The new tests must always pass. In run {run}:\n{described(wrong, results)}")

    inquiry.states = {NEW: dict.fromkeys(added, "passed")}
    inquiry.patch = await taken_out(inquiry, await work.tests_tree())
    count = "1 new test passes" if len(added) == 1 else f"{len(added):,} new tests pass"
    untouched = " Nothing but tests has changed." if alone else ""
    return await inquiry.holds(
        "new_tests", tree, f"{count}{f' in each of {runs} runs' * (runs > 1)}.{untouched}"
    )
