import threading

import pytest

from tests.server.pages.doorway import Doorway


@pytest.fixture
def doorway(tmp_path, models):
    with Doorway(tmp_path, models) as doorway:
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
