import pytest

from tests.jobs.conftest import lane  # noqa: F401
from tests.missions.orders import Orders


@pytest.fixture
def orders(tmp_path, models):
    return Orders(tmp_path, models)
