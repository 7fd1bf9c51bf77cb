"""What a release has left at GitHub and in the server's database. Never change these samples."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from attractor.server import database, worker  # noqa: F401  (it declares the tables)
from attractor.server.config import Config
from attractor.server.job import Job
from attractor.server.seats import Seat
from tests.jobs.drift.conftest import watched  # noqa: F401
from tests.reviewers import open_pull
from tests.server.conftest import site  # noqa: F401

STORED = Path(__file__).parent
pytestmark = pytest.mark.campaign


def test_a_tracking_issues_marker_in_format_1_still_holds_its_finding(watched, hub, models):  # noqa: F811
    body = (STORED / "drift-marker-1.md").read_text()
    hub.open_issue("Documentation drift", body, author="github-actions[bot]")
    watched.say("/attractor dismiss cbfa1167fd")
    assert (models.requests, len(hub.issues)) == ([], 1)
    assert "Dismissed `cbfa1167fd`" in watched.last_comment
    assert "The timeout is 30 seconds" in watched.issue.body


def test_an_app_that_enrolled_in_format_1_is_still_the_bot(hub, runner):
    pull = open_pull(hub)
    enrolment = hub.commit("enrolment", {"app.json": '{"version":1}\n'})
    hub.store.point("refs/attractor/apps/earlier", enrolment)
    marker = f'<!-- attractor:review v1 {{"head":"{pull.head}","finished":true}} -->\nNo findings.'
    hub.add_review(pull, login="earlier[bot]", body=marker)
    assert runner.job(pull).run().outputs["result"] == "skipped"


def test_a_database_in_format_1_keeps_its_rows_and_has_its_queued_review_made(site, hub):  # noqa: F811
    url = Config.read(site.environment()).database
    Path(url.database).parent.mkdir(parents=True)
    with closing(sqlite3.connect(url.database)) as stored:
        stored.executescript((STORED / "queue-1.sql").read_text())
    database.prepare(engine := database.connect(url))
    seated = Job(version=1, key="k", kind="review", repository=hub.repository, number=9, event="pull_request")
    assert Seat(engine, seated, "another").occupant() == "gone"
    with engine.connect() as connection:
        rows = {
            name: connection.execute(table.select()).all() for name, table in database.metadata.tables.items()
        }
    engine.dispose()
    assert sum(row.usd for row in rows["charges"]) == pytest.approx(0.01253)
    assert [(row.cron, row.due) for row in rows["schedules"] + rows["learn_schedules"]] == [
        ("17 5 * * 1", 1799039820)
    ] * 2
    pull = open_pull(hub)

    site.serve()

    assert site.outcome(f"{hub.repository}#1/review/second")["ending"] == "reviewed"
    assert len(hub.reviews(pull)) == 1
