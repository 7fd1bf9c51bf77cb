"""Answers and cancels for an issue's run, given on the server and carried out by the lane."""

import asyncio
from contextlib import suppress
from datetime import date
from itertools import count

import pytest

from attractor.github.access import Access
from attractor.jobs.job import Runner
from attractor.jobs.lane.attending import attend
from attractor.record.faults import Outage
from attractor.record.token import Token
from attractor.server.archive.archive import Filters
from attractor.server.errands import run_on_issue
from tests.jobs.conftest import NOTE, Lane
from tests.lanes import act
from tests.server.pages.doorway import Doorway

campaign = pytest.mark.campaign

REVISABLE = NOTE.replace("sure  [", 'sure  [mode="freeform", ').replace(
    "tidy -> done",
    'tidy -> done; sure -> write; sure -> done [label="Cancel"]; sure -> done [label="Abandon"]',
)


class Served(Lane):
    """Its run waits at a gate. `serve` is a job of the server's, and `say` one of the Action's."""

    def __init__(self, hub, runner, models, doorway):
        super().__init__(hub, runner, models)
        self.doorway, self._jobs = doorway, count()
        self.bind(REVISABLE, replies=[act({"NOTE": "rough"}), act({"NOTE": "tidy"})])
        hub.label(self.issue, "note")
        assert self.serve().ending == "waiting"
        self.run = self.runs[0].id

    @property
    def runs(self):
        return self.doorway.archive.runs(Filters(), 10)

    def serve(self, errand=None):
        hub, archive, token = self.hub, self.doorway.archive, self.runner.lane_token
        directory = self.doorway.directory / f"served-{next(self._jobs)}"
        hub.checkout(None, directory / "checkout", token=token)
        access = Access(hub.repository, hub.url, hub.graphql_url, Token(token))

        async def job():
            async with archive.mirroring(directory.name, hub.repository, 1, directory / "runs") as mirror:
                runner = Runner(
                    access, directory / "checkout", self.doorway.environment, directory / "runs", mirror.emit
                )
                return await (run_on_issue(errand, archive, runner) if errand else attend(1, runner))

        return asyncio.run(job())

    def answer(self, text):
        assert self.doorway.answer(self.run, text).status_code == 202
        return self.doorway.errands.pop()

    @property
    def replies(self):
        return [body.partition("\n")[2] for body in self.said("reply")]


@pytest.fixture
def served(hub, runner, models, tmp_path):
    with Doorway(tmp_path, models) as doorway:
        yield Served(hub, runner, models, doorway)


def test_an_answer_is_shown_on_the_issue_taken_once_and_never_for_a_later_question(served, models):
    revision = served.answer("Shorter, @octo-org/all.\n/attractor approve")
    assert served.serve(revision).ending == "waiting"
    assert "Shorter" in models.requests[1].prompt
    assert (served.serve(revision).ending, len(models.requests)) == ("skipped", 2)
    assert served.replies == [
        '`octocat` answered "Keep it?" through the server:\n\nShorter, `@octo-org/all.` `/attractor` approve'
    ]
    assert served.doorway.get(served.run)["reason"].startswith("Waiting")
    assert served.serve(served.answer("Approve")).ending == "finished"
    [run] = served.runs
    assert (run.state, run.title, served.run_refs) == ("finished", "The mean is rounded down", [])
    assert run.tokens == sum(sum(request.usage) for request in models.requests)
    assert served.doorway.archive.spent_by_repository(date.min)[served.hub.repository].tokens == run.tokens


@campaign
def test_an_answer_to_a_question_that_the_action_has_moved_past_is_not_taken(served, models):
    approval = served.answer("approve")
    served.say("/attractor revise Shorter.")
    assert (served.serve(approval).ending, served.replies, len(models.requests)) == ("skipped", [], 2)
    assert (
        served.doorway.get(served.run)["reason"] == "The answer was not taken. The run had moved on by then."
    )
    assert served.doorway.get(served.run, "/questions")[0]["stage"] == "sure#2"
    approval = served.answer("approve")
    served.say("/attractor cancel")
    served.serve(approval)
    assert (served.runs[0].state, served.replies, len(models.requests)) == ("ended", [], 2)


@campaign
def test_a_command_that_gets_in_just_ahead_is_not_lost_and_the_issue_is_told(served, hub):
    hub.before("POST", "/issues/1/comments", lambda: hub.comment(served.issue, "/attractor revise Shorter."))
    assert served.serve(served.answer("approve")).ending == "waiting"
    assert "was not taken" in served.replies[-1]
    assert served.doorway.get(served.run, "/questions")[0]["stage"] == "sure#2"


@campaign
def test_an_answer_that_github_stored_and_did_not_acknowledge_is_posted_and_taken_once(served, hub):
    approval = served.answer("approve")
    hub.fail("POST", "/issues/1/comments", 502, after_storing=True)
    with suppress(Outage):
        served.serve(approval)
    served.serve(approval)
    assert (len(served.replies), served.runs[0].state) == (1, "finished")


@campaign
@pytest.mark.parametrize(("answer", "state"), [("abandon", "ended"), ("cancel", "finished")])
def test_abandon_is_the_command_and_a_choice_named_cancel_is_a_choice(served, answer, state):
    served.serve(served.answer(answer))
    assert (served.runs[0].state, served.run_refs) == (state, [])


@campaign
def test_a_cancel_ends_the_run_on_its_issue(served):
    served.doorway.api.post(f"/pipelines/{served.run}/cancel")
    assert served.serve(served.doorway.errands.pop()).ending == "ended"
    assert served.replies == ["`octocat` cancelled the run, through the server."]
    assert ('"state":"cancelled"' in served.notice, served.run_refs, served.runs[0].state) == (
        True,
        [],
        "cancelled",
    )
    assert served.doorway.get(served.run, "/questions") == []
