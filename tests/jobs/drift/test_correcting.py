"""Pull requests that correct the documents."""

import pytest

from tests.drifts import CLAIM, CLIENT, README, TRUE_README, drifted, script
from tests.lanes import act, bash

BRANCH = "attractor/issue-1"


def fixer(models, *replies, reviewers=None):
    """Gives the requests that the fixer gets. Its last reply repeats."""
    asked, reviewers = [], reviewers or script()

    def answer(request):
        if "to be false. Its claims" not in request.prompt:
            return reviewers(request)
        asked.append(request)
        return replies[min(len(asked), len(replies)) - 1]

    models.script = answer
    return asked


def test_a_command_opens_a_pull_request_once_only_documents_change_and_the_quote_is_gone(
    watched, hub, models
):
    asked = fixer(
        models,
        act({"client.py": CLIENT.replace("30", "10")}),
        act({"client.py": CLIENT, "README.md": README.replace(" after ", "\nafter ")}),
        act({"README.md": TRUE_README}),
    )
    watched.run()
    job = watched.say("/attractor fix")
    [pull] = hub.pulls.values()
    assert (CLAIM in asked[0].prompt, "`client.py`" in asked[1].latest) == (True, True)
    assert "still at `README.md:3" in asked[2].latest
    assert hub.files(BRANCH) == hub.files("main") | {"README.md": TRUE_README.encode()}
    assert (pull.draft, "Drifting quotes now gone: 1 of 1." in pull.body) == (False, True)
    assert "The corrections are in #2" in job.stdout


@pytest.mark.campaign
def test_the_setting_opens_one_pull_request_and_its_merge_closes_the_issue(watched, hub, models):
    asked = fixer(models, act({"README.md": TRUE_README}))
    watched.settle("drift: {fix: true}")
    assert watched.run().outputs["pull-request-url"].endswith("/pull/2")
    watched.run()
    assert (len(asked), len(hub.pulls)) == (1, 1)
    hub.merge_pull(hub.pulls[2])
    assert (watched.run().outputs["result"], watched.issue.state) == ("clean", "closed")
    assert [ref for ref in hub.refs() if "/runs/" in ref] == []


@pytest.mark.campaign
def test_the_setting_does_not_offer_again_what_a_maintainer_has_closed(watched, hub, models):
    asked = fixer(models, act({"README.md": TRUE_README}))
    watched.settle("drift: {fix: true}")
    watched.run()
    hub.close(hub.pulls[2])
    watched.run()
    assert (len(asked), len(hub.pulls)) == (1, 1)


@pytest.mark.campaign
@pytest.mark.parametrize(
    "reply",
    [
        act({}, bash("rm -f README.md")),
        act({"README.md": TRUE_README, "docs/spec.md": "Changed."}),
        act({"README.md": TRUE_README, ".github/workflows/new.yml": "on: push"}),
        act({"README.md": f"{README}More.\n"}),
    ],
    ids=["deleted", "reference", "workflow", "quote kept"],
)
def test_nothing_is_pushed_for_a_change_that_is_no_correction(watched, hub, models, reply):
    fixer(models, reply)
    watched.push({"docs/spec.md": "The rule.", ".github/attractor.yml": "drift: {references: docs/spec.md}"})
    watched.run()
    watched.say("/attractor fix", code=1)
    assert (hub.pulls, f"refs/heads/{BRANCH}" in hub.refs()) == ({}, False)


@pytest.mark.campaign
def test_a_finding_that_the_fixer_leaves_twice_is_named_in_the_pull_request(watched, hub, models):
    both = script([drifted(), drifted(line=5, quote="close_pool", title="There is no pool")])
    asked = fixer(models, act({"README.md": TRUE_README}), reviewers=both)
    watched.run()
    watched.say("/attractor fix")
    body = hub.pulls[2].body
    assert (len(asked), "gone: 1 of 2" in body, "Left as it was: `README.md:5" in body) == (2, True, True)


@pytest.mark.campaign
def test_the_fixer_gets_its_findings_from_memory_and_only_those_that_are_named(watched, hub, models):
    both = script([drifted(), drifted(line=5, quote="close_pool", title="There is no pool")])
    asked = fixer(models, act({"README.md": TRUE_README}), reviewers=both)
    watched.run()
    name = watched.ids[0]
    hub.edit_issue(watched.issue, "octocat", body=f"{watched.issue.body}\nPlanted words")
    watched.say(f"/attractor fix {name} and be brief")
    [prompt] = [request.prompt for request in asked]
    assert [words in prompt for words in ("be brief", "no pool", "Planted")] == [True, False, False]
