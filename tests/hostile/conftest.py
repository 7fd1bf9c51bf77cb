from tests.jobs.conftest import lane
from tests.jobs.drift.conftest import watched
from tests.jobs.review.conftest import pr

__all__ = ["lane", "pr", "watched"]
