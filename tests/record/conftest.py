import pytest

from attractor.record.entries import Begun
from attractor.record.journal import VERSION, Journal
from attractor.record.secrets import Secrets


@pytest.fixture
def journal(tmp_path):
    begun = Begun(version=VERSION, pipeline="p", params={"base": "main"}, time="2026-01-01T00:00:00Z")
    return Journal.create(tmp_path / "run", Secrets(), begun)
