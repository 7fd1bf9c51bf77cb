import pytest
from hypothesis import settings

from tests.reviewers import script
from tests.standins.github import GitHubStandIn
from tests.standins.models import ModelStandIn
from tests.standins.runner import Runner

settings.register_profile("seeded", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def hub(tmp_path):
    with GitHubStandIn(tmp_path / "github") as standin:
        yield standin


@pytest.fixture
def models():
    """Finds nothing until it gets a script. No test may send it a request that a provider would refuse."""
    with ModelStandIn(script()) as standin:
        yield standin
    assert standin.refused == []


@pytest.fixture
def runner(tmp_path, hub, models):
    variables = models.environment("openai-compatible") | {"ATTRACTOR_MODEL": "openai-compatible/gpt-4o"}
    return Runner(tmp_path, hub, variables)
