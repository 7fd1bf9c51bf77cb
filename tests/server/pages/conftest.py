import threading

import pytest

from tests.server.pages.doorway import Doorway, archive_at


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.campaign)])
def archive(request, tmp_path):
    url = f"sqlite:///{tmp_path}/database"
    archive = archive_at(
        url if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()
    )
    yield archive
    archive.engine.dispose()


@pytest.fixture
def doorway(tmp_path, models, archive):
    with Doorway(tmp_path, models, archive=archive) as doorway:
        yield doorway


@pytest.fixture
def slow():
    """Makes a model's reply that comes only once `go` is set. `asked` is set when it is wanted."""
    made = []

    def make(reply):
        def answer(request):
            answer.asked.set()
            answer.go.wait(200)
            return reply

        answer.asked, answer.go = threading.Event(), threading.Event()
        made.append(answer)
        return answer

    yield make
    for answer in made:
        answer.go.set()
