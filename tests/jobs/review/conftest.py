import pytest

from tests.reviewers import AFTER, open_pull, role, script
from tests.standins.github import reviews


class Following:
    """One pull request through its life. Each event gets a new process and a new depth-1 clone."""

    def __init__(self, hub, runner, models):
        self.hub, self.runner, self.models = hub, runner, models
        runner.token = hub.token(contents="write", checks="write")
        runner.lane_token = hub.token(contents="write", issues="write", checks="write")

    def open(self, settings="", on_main=None, on_branch=None, **fields):
        on_main = {".github/attractor.yml": settings, **(on_main or {})}
        self.pull = open_pull(self.hub, on_main, on_branch, **fields)

    def review(self, code=0, event=None, **turns):
        """Runs the job of the present head, or of `event`, with these replies."""
        self.models.script = script(**turns)
        self.models.requests.clear()
        job = self.runner.job(self.pull, *(event or ())).run()
        assert job.code == code, job.stdout + job.stderr
        return job

    def push(self, files=None, start=None, code=0, **turns):
        self.hub.commit("topic", files or {"app.py": f"{AFTER}more = {next(self.hub.ids)}\n"}, start=start)
        return self.review(code, **turns)

    def ask(self, text="/attractor review", by="octocat", code=0, **turns):
        self.models.script = script(**turns)
        self.models.requests.clear()
        job = self.runner.wake(self.hub.comment(self.pull, text, by=by)).run()
        assert job.code == code, job.stdout + job.stderr
        return job

    def reply(self, text, by="octocat", code=0, **turns):
        thread = self.hub.threads(self.pull)[0]
        self.hub.reply_in_thread(self.pull, thread, text, by)
        payload = self.hub.event(self.pull, "created") | {"comment": {"in_reply_to_id": thread, "body": text}}
        return self.review(code, ("pull_request_review_comment", payload), **turns)

    def prompt(self, of="bugs"):
        return next(request.prompt for request in self.models.requests if role(request) == of)

    @property
    def comments(self):
        """The bodies in each thread."""
        return [[one.posted["body"] for _, one in thread] for thread in reviews.threads(self.pull).values()]

    @property
    def threads(self):
        """For each, its finding's title and whether it is open."""
        titles = [thread[0].partition(":** ")[2].partition("\n")[0] for thread in self.comments]
        return [
            (title, "resolved" if number in self.pull.resolved else "open")
            for title, number in zip(titles, self.hub.threads(self.pull), strict=True)
        ]

    @property
    def said(self):
        """What people see of the last review's body."""
        return [one["body"] for one in self.hub.reviews(self.pull) if one["body"]][-1].partition("\n")[2]

    @property
    def checks(self):
        return [
            one.body for one in self.hub.requests if one.path.endswith("/check-runs") and one.status == 201
        ]


@pytest.fixture
def pr(hub, runner, models):
    return Following(hub, runner, models)
