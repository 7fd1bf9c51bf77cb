import pytest

from tests.checks.reproduction.trials import Review


@pytest.fixture
def review(tmp_path, models):
    return Review(tmp_path, models)
