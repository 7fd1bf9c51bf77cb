import asyncio

import pytest

from attractor.github.access import Access
from attractor.github.api import Api
from attractor.record.token import Token

PERMISSIONS = "`contents: write`, `issues: write` and `pull-requests: write`"


@pytest.fixture
def wait():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def connect(hub, wait):
    """Opens the API with a token that may write, unless the arguments narrow it."""
    opened = []

    def connect(**grant):
        token = hub.token(**{"contents": "write", "issues": "write", **grant})
        opened.append(Api.open(Access(hub.repository, hub.url, hub.graphql_url, Token(token)), PERMISSIONS))
        return wait(opened[-1].__aenter__())

    yield connect
    for each in reversed(opened):
        wait(each.__aexit__(None, None, None))
