import pytest

from tests.server.postgres import Postgres
from tests.server.servers import Site


@pytest.fixture
def site(tmp_path, hub, models):
    with Site(tmp_path / "site", hub, models) as site:
        yield site
    for process in site.processes:
        print(process.log.read_text())


@pytest.fixture
def postgres():
    with Postgres() as server:
        yield server
