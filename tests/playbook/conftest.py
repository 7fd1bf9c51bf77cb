from tests.cli.conftest import attractor, environment, project, start
from tests.jobs.conftest import lane
from tests.jobs.review.conftest import pr
from tests.server.conftest import site

__all__ = ["attractor", "environment", "lane", "pr", "project", "site", "start"]
