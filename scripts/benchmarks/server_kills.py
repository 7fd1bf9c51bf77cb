"""Sends a server repeated and reordered deliveries, while its processes are killed with SIGKILL.

With PostgreSQL there are three workers, and the database is also stopped once without warning. With SQLite
there is the one server. Afterwards every acknowledged job must have ended well, and each review, reply and
notice that is owed must be on the stand-in once. A seed fixes the random choices, but not the timing.
The exit code is non-zero if any check failed, and the logs are then kept. Linux only.
"""

import argparse
import json
import shutil
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from random import Random

import httpx
import sqlalchemy as sa

from attractor.github.markers import read_marker
from attractor.server.config import Config
from tests.jobs.conftest import NOTE
from tests.lanes import act
from tests.reviewers import AFTER, BEFORE, finding, script
from tests.server.postgres import Postgres
from tests.server.servers import Site, until
from tests.standins.github import GitHubStandIn
from tests.standins.models import ModelStandIn

REPOSITORIES = 4
BACKLOG = 12
"""The sender holds back at this many ready jobs, so that deliveries and kills fall among running ones."""
_review = script(bugs=[[finding()]])


def answer(request):
    reply = act({"NOTE": request.prompt[-20:]}) if "write_file" in request.tools else _review(request)
    return replace(reply, delay=0.2)


class People:
    """They open pull requests, push, label issues and give commands."""

    def __init__(self, hubs, random):
        self.hubs, self.random = hubs, random
        self.commands, self.labelled, self.approved = [], [], []
        for hub in hubs:
            settings = {".github/attractor.yml": "pipelines: {labels: {note: note}}"}
            hub.commit("main", {"app.py": BEFORE, ".github/attractor/note.dot": NOTE, **settings})

    def act(self):
        hub = self.random.choice(self.hubs)
        deeds = [self._open, self._push, self._ask, self._label, self._approve]
        return self.random.choices(deeds, [2, 4, 6, 1, 1])[0](hub) or self._open(hub)

    def _own_pulls(self, hub):
        return [pull for pull in list(hub.pulls.values()) if pull.branch.startswith("topic")]

    def _open(self, hub):
        hub.commit(branch := f"topic-{len(self._own_pulls(hub))}", {"app.py": AFTER}, start="main")
        return "pull_request", hub.event(hub.open_pull(branch))

    def _push(self, hub):
        for pull in self._one_of(self._own_pulls(hub)[-3:]):
            hub.commit(pull.branch, {"more.py": f"more = {self.random.random()}\n"})
            return "pull_request", hub.event(pull, "synchronize")
        return None

    def _ask(self, hub):
        for thread in self._one_of([*list(hub.issues.values())[-2:], *self._own_pulls(hub)[-2:]]):
            event = hub.comment(thread, "/attractor status")
            self.commands.append((hub, thread, f"comment-{event[1]['comment']['id']}"))
            return event
        return None

    def _label(self, hub):
        self.labelled.append((hub, issue := hub.open_issue("A note is needed", "")))
        return hub.label(issue, "note")

    def _approve(self, _):
        asked = [one for one in self.labelled if one not in self.approved and _said(*one, "notice")]
        for hub, issue in self._one_of(asked):
            self.approved.append((hub, issue))
            return hub.comment(issue, "/attractor approve")
        return None

    def _one_of(self, choices):
        return self.random.sample(choices, min(len(choices), 1))

    def check(self, totals):
        """Yields what is missing, or there twice."""
        for hub in self.hubs:
            for pull in self._own_pulls(hub):
                reviews = hub.reviews(pull)
                commits = Counter(review["commit_id"] for review in reviews)
                totals["Reviews posted"] += len(reviews)
                if commits[pull.head] != 1 or max(commits.values()) > 1:
                    yield f"{hub.repository}#{pull.number} at {pull.head} has the reviews {commits}"
                if (found := sum(len(review["comments"]) for review in reviews)) != 1:
                    yield f"{hub.repository}#{pull.number} has its one finding {found} times"
        for hub, thread, key in self.commands:
            totals["Commands answered"] += (
                found := [one["key"] for one in _said(hub, thread, "reply")].count(key)
            )
            if found != 1:
                yield f"{hub.repository}#{thread.number} has {found} replies to {key}"
        for hub, issue in self.labelled:
            owed = ["waiting", "finished"] if (hub, issue) in self.approved else ["waiting"]
            states = [notice["state"] for notice in _said(hub, issue, "notice")]
            totals["Notices posted"] += len(states)
            if states != owed or len(_said(hub, issue, "status")) != 1:
                yield f"{hub.repository}#{issue.number} has the notices {states}, not {owed}, or two statuses"


def _said(hub, thread, kind):
    markers = (read_marker(kind, comment["body"]) for comment in hub.comments(thread))
    return [marker for marker in markers if marker is not None]


class Campaign:
    def __init__(self, site, people, postgres, workers, random):
        self.site, self.people, self.postgres, self.random = site, people, postgres, random
        self.totals = Counter()
        self.acknowledged = set()
        if postgres:
            site.variables["ATTRACTOR_DATABASE_URL"] = postgres.new_database()
            site.serve("--no-jobs")
        self.victims = [self._start() for _ in range(workers if postgres else 1)]

    def _start(self):
        return self.site.worker() if self.postgres else self.site.serve()

    def send(self, count, kills):
        mishaps = {count * (number + 1) // (kills + 1): self._kill for number in range(kills)}
        if self.postgres:
            mishaps[count // 2 + 1] = self._restart_the_database
        made, waiting, mishap = [], [], None
        for sent in range(count):
            while len(waiting) < 6 and sent + len(waiting) < count:
                if made and self.random.random() < 0.4:
                    waiting.append(self.random.choice(made))
                else:
                    made.append((self.people.act(), str(uuid.UUID(int=self.random.getrandbits(128)))))
                    waiting.append(made[-1])
            if sent in mishaps:
                if mishap:
                    mishap.join()
                mishap = mishaps[sent]()
            self._deliver(*waiting.pop(self.random.randrange(len(waiting))))
        if mishap:
            mishap.join()
        self.totals["Distinct deliveries"] += len(made)

    def _deliver(self, event, guid):
        """Until it is acknowledged, as GitHub does when the server asks for what failed."""

        def acknowledged():
            try:
                if self.site.metric("attractor_queue_jobs", state="ready") >= BACKLOG:
                    return None
                answer = self.site.post(event, guid)
            except httpx.TransportError:
                answer = None
            if answer is None or answer.status_code == 503:
                self.totals["Tries refused or unanswered"] += 1
                return None
            assert answer.status_code == 202, answer.text
            return answer.json()["message"]

        self.acknowledged.add(until(acknowledged, 600, pause=0.3))
        self.totals["Deliveries acknowledged"] += 1

    def _kill(self):
        """A process that has a job in hand. The sender goes on while another is started."""

        def busy():
            if not self.site.metric("attractor_queue_jobs"):
                self._deliver(self.people.act(), str(uuid.uuid4()))
                self.totals["Distinct deliveries"] += 1
            return [one for one in self.victims if _in_hand(one)]

        victim = self.random.choice(until(busy, pause=0.3))
        time.sleep(self.random.random() / 2)
        victim.kill()
        self.totals["Kills"] += 1
        self.totals["Jobs cut off"] += len(_in_hand(victim))
        self.victims.remove(victim)
        return _meanwhile(lambda: self.victims.append(self._start()))

    def _restart_the_database(self):
        self.postgres.stop()
        self.totals["Database restarts"] += 1
        return _meanwhile(lambda: (time.sleep(2), self.postgres.start()))

    def check(self):
        self.site.settle(1200)
        engine = sa.create_engine(Config.read(self.site.environment()).database)
        table = "dbos.workflow_status" if self.postgres else "workflow_status"
        with engine.connect() as connection:
            states = dict(connection.execute(sa.text(f"SELECT workflow_uuid, status FROM {table}")).all())
            if seats := connection.execute(sa.text("SELECT entry FROM seats WHERE repository > ''")).all():
                yield f"These jobs have kept their seats: {seats}"
        engine.dispose()
        for job in self.acknowledged:
            if states.get(job) not in ("SUCCESS", "CANCELLED"):  # the second if another stood for it
                yield f"{job} was acknowledged, and is {states.get(job, 'lost')}"
        for line in self.site.lines("Job ended"):
            if line["ending"] in ("failed", "crashed", "given_up"):
                yield json.dumps(line)
        self.totals["Jobs superseded"] = self.site.endings().count("superseded")
        yield from self.people.check(self.totals)


def _in_hand(process):
    began, ended = (
        Counter(line["job"] for line in process.lines(what)) for what in ("Job began", "Job ended")
    )
    return [job for job in began - ended if "/lane/" in job or "/review/" in job]


def _meanwhile(work):
    thread = threading.Thread(target=work)
    thread.start()
    return thread


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--database", choices=["postgres", "sqlite"], default="postgres")
    parser.add_argument("--count", type=int, default=1000, help="deliveries, repeats included")
    parser.add_argument("--kills", type=int, default=12)
    parser.add_argument("--workers", type=int, default=3, help="with PostgreSQL")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    directory, random = Path(tempfile.mkdtemp(prefix="attractor-kills-")), Random(options.seed)
    print(f"The logs are in {directory}/site.", file=sys.stderr)
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if options.database == "postgres" else None
        hub = stack.enter_context(GitHubStandIn(directory / "github", validate_replies=False))
        people = People([hub, *(hub.beside(f"octo-org/r{n}") for n in range(1, REPOSITORIES))], random)
        site = stack.enter_context(Site(directory / "site", hub, stack.enter_context(ModelStandIn(answer))))
        site.variables |= {"ATTRACTOR_DEAD_SECONDS": 6, "ATTRACTOR_POLL_SECONDS": 10, "ATTRACTOR_JOBS": 3}
        campaign = Campaign(site, people, postgres, options.workers, random)
        campaign.send(options.count, options.kills)
        failures = list(campaign.check())
    for name, total in campaign.totals.items():
        print(f"{name}: {total}")
    print(f"Failed checks: {len(failures)}")
    if failures:
        sys.exit("\n".join(failures))
    shutil.rmtree(directory)


if __name__ == "__main__":
    main()
