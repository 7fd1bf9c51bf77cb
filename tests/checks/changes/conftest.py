import pytest

from tests.checks.changes.samples import Sample


@pytest.fixture
def sample(tmp_path, models):
    return Sample(tmp_path, models)
