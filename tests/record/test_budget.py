import asyncio

import pytest

from attractor.record.budget import Budget, Caps
from attractor.record.entries import Ended
from attractor.record.faults import BudgetSpent
from attractor.record.journal import Journal
from attractor.record.secrets import Secrets
from attractor.record.usage import Usage

CAPS = Caps(usd=1, minutes=10, tokens=1000)


async def share_of(budget, least, most):
    async with asyncio.timeout(5), budget.reserve(least, most) as share:
        return share


@pytest.mark.parametrize(
    ("spent", "least", "most", "share"),
    [
        (Usage(), Usage(usd=0.25), Usage(usd=1), 1),
        (Usage(usd=0.5), Usage(usd=0.25), Usage(usd=0.75), 0.5),
        (Usage(usd=0.5), Usage(usd=0.5), Usage(usd=2), 0),
        (Usage(unpriced=500), Usage(unpriced=250), Usage(unpriced=1250), 0.25),
        (Usage(input=10**6, usd=0.1), Usage(usd=0.1), Usage(usd=0.2), 1),
    ],
)
def test_a_call_may_go_as_far_as_what_is_left(journal, spent, least, most, share):
    budget = Budget(CAPS, journal)
    budget.charge("a#1", "m", spent)
    assert asyncio.run(share_of(budget, least, most)) == pytest.approx(share)


@pytest.mark.parametrize(
    ("usage", "message"),
    [(Usage(usd=0.6), r"cap of \$1\..*budget\.usd"), (Usage(unpriced=600), r"1,000 tokens.*budget\.tokens")],
)
def test_a_call_that_would_pass_a_cap_is_refused_also_after_a_resume(journal, usage, message):
    Budget(CAPS, journal).charge("a#1", "m", usage)
    resumed = Budget(CAPS, Journal.read(journal.directory).reopened(Secrets()))
    assert resumed.used == pytest.approx(0.6)
    with pytest.raises(BudgetSpent, match=message):
        asyncio.run(share_of(resumed, usage, usage))


@pytest.mark.parametrize(("cost", "made"), [(0.25, 4), (0.0625, 10)])
def test_calls_in_parallel_wait_for_each_other_and_never_pass_the_cap_together(journal, cost, made):
    budget, running, crowds = Budget(CAPS, journal), set(), []

    async def call(number):
        async with budget.reserve(Usage(usd=0.25), Usage(usd=0.25)):
            running.add(number)
            await asyncio.sleep(0)
            crowds.append(len(running))
            running.remove(number)
            budget.charge("a#1", "m", Usage(usd=cost))

    async def all_calls():
        return await asyncio.wait_for(asyncio.gather(*map(call, range(10)), return_exceptions=True), 5)

    refused = [type(end) for end in asyncio.run(all_calls()) if end]
    assert (refused, max(crowds), journal.usage.usd) == ([BudgetSpent] * (10 - made), 4, made * cost)


def test_a_cancelled_call_gives_back_what_it_set_aside(journal):
    budget, everything = Budget(CAPS, journal), Usage(usd=1)

    async def hang():
        async with budget.reserve(everything, everything):
            await asyncio.Event().wait()

    async def cancel_the_first():
        first = asyncio.create_task(hang())
        second = asyncio.create_task(share_of(budget, everything, everything))
        await asyncio.sleep(0)
        assert not second.done()
        first.cancel()
        return await second

    assert asyncio.run(cancel_the_first()) == 1


def test_time_worked_before_a_resume_counts_against_the_cap(journal):
    journal.append(Ended(state="stopped", status="fail", reason="", at=450))
    budget = Budget(CAPS, Journal.read(journal.directory).reopened(Secrets()))
    assert 140 < budget.seconds_left <= 150
    assert budget.used == pytest.approx(0.75, abs=0.02)
