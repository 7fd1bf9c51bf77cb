import pytest

from tests.evaluation.histories import History, Trials


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """Shared, so no test may change it."""
    return History(tmp_path_factory.mktemp("history"))


@pytest.fixture
def trials(history, models, tmp_path):
    return Trials(history, models, tmp_path)
