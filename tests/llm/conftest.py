import asyncio

import pytest

from attractor.llm.metered import Metered
from attractor.llm.providers import connect, find_endpoint
from attractor.record.budget import Budget, Caps
from attractor.record.entries import Begun
from attractor.record.journal import VERSION, Journal
from attractor.record.secrets import Secrets
from attractor.record.transcript import Prompt
from tests.llm.conversing import talk

LONG = Prompt(text="A long brief. " * 1000, shared=True)


@pytest.fixture
def journal(tmp_path):
    return Journal.create(tmp_path, Secrets(), Begun(version=VERSION, pipeline="p", params={}, time=""))


@pytest.fixture
def converse(model, models, journal):
    def run(turns=1, environment=None, usd=2, opening=LONG, history=(), **options):
        endpoint = find_endpoint(model, models.environment(model.split("/")[0]) | (environment or {}))
        metered = Metered(connect(endpoint), endpoint, Budget(Caps(usd, 1, 10**6), journal))
        return asyncio.run(talk(metered, [opening, Prompt(text="Begin."), *history], turns, **options))

    return run
