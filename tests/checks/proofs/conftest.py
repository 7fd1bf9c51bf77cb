import pytest

from tests.checks.proofs.shops import Shop


@pytest.fixture
def shop(tmp_path, models):
    return Shop(tmp_path, models)
