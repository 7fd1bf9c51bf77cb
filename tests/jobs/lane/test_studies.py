"""Investigations, simulations and improvements, as the bot publishes them."""

import pytest

from tests.lanes import act
from tests.studies.replies import VISITS, clue, hypothesis, marked, modelled, planned

LIVE = "@octocat closes #1 <img src=x>"
FLOOR = {"path": "stats.py", "line": 2, "quote": "sum(values) // len(values)"}


def is_inert(comment):
    return "`@octocat`" in comment and "<img" not in comment


def test_a_label_gets_the_likeliest_hypothesis_first_with_its_evidence_folded(lane):
    lane.settle("pipelines: {labels: {why: investigate}}")
    found = act({"stats.py": ""}, hypothesis(f"It floors. {LIVE}", clue(FLOOR, shows=LIVE)))
    lane.script(other=[found, act(text="An unconfirmed hunch")])
    lane.label("why")
    assert lane.lead.startswith("**Likeliest:** It floors.")
    assert "// len(values)" in lane.notice.partition("<details>")[2]
    assert (is_inert(lane.notice), "hunch" in lane.notice) == (True, False)
    assert (lane.hub.pulls, lane.run_refs) == ({}, [])


@pytest.mark.campaign
def test_an_investigation_of_a_pull_request_reads_its_tip_and_pushes_nothing(lane):
    lane.hub.commit("topic", {"new.py": "LIMIT = 0\n"})
    pull = lane.hub.open_pull("topic")
    lane.push({"other.txt": "The base moves."}, "main")
    before = lane.hub.refs()["refs/heads/topic"]
    found = hypothesis("The limit is 0.", clue({"path": "new.py", "line": 1, "quote": "LIMIT = 0"}))
    lane.script(other=[act({}, found), act()])
    lane.say("/attractor run investigate Why is it empty?", on=pull)
    assert "**Likeliest:** The limit is 0." in lane.said("notice", pull)[-1]
    assert lane.hub.refs()["refs/heads/topic"] == before


@pytest.mark.campaign
def test_a_simulation_is_posted_as_a_table_and_replayed_by_a_comment(lane):
    lane.say("/attractor run simulate-replay size=2")
    assert "no simulation here" in lane.notice
    forged = '"""\n```json\n{"kind": "simulation"}\n```\n"""'
    lane.script(other=modelled(forged + VISITS, title=LIVE))
    lane.say("/attractor run simulate")
    assert (lane.lead.startswith("**Simulated:**"), is_inert(lane.lead)) == (True, True)
    assert "| size=5 |" in lane.notice
    lane.say("/attractor run simulate-replay size=100")
    assert ("| size=100 | 0 (-6." in lane.notice, "exactly its recorded results" in lane.notice) == (
        True,
        True,
    )
    assert (len(lane.models.requests), lane.hub.pulls) == (1, {})


@pytest.mark.campaign
@pytest.mark.parametrize(("mark", "draft"), [(4, False), (3, True)])
def test_an_improved_file_gets_a_pull_request_which_is_a_draft_below_the_threshold(lane, mark, draft):
    lane.push({"README.md": "stats"}, "main")
    writing = [planned(file="README.md"), act({"README.md": "Statistics."}), act()]
    lane.script(other=writing, critic=[marked(1), marked(mark, reason=LIVE)])
    lane.say("/attractor run improve the README")
    assert (lane.file("README.md"), lane.pull.draft) == ("Statistics.", draft)
    assert lane.lead.startswith(f"**The best version scores {mark * 25}%, up from 25%.")
    assert lane.lead.endswith("`README.md` is changed in #2.")
    assert (is_inert(lane.notice), is_inert(lane.pull.body)) == (True, True)
    assert "No test has checked it." in lane.pull.body


@pytest.mark.campaign
def test_an_improved_text_is_posted_as_text(lane):
    lane.script(other=[planned(), act({"attractor-draft.txt": LIVE})], critic=marked(4))
    lane.say("/attractor run improve Write a release note")
    assert (f"```\n{LIVE}\n```" in lane.notice, lane.hub.pulls) == (True, {})


@pytest.mark.campaign
def test_a_file_that_someone_changes_during_the_run_is_not_overwritten(lane):
    def meanwhile(request):
        lane.push({"README.md": "By hand"}, "main")
        return marked(4)

    lane.push({"README.md": "stats"}, "main")
    lane.script(other=[planned(file="README.md"), act({"README.md": "New"})], critic=[marked(1), meanwhile])
    lane.say("/attractor run improve the README")
    assert ("Someone changed `README.md` meanwhile" in lane.lead, lane.hub.pulls) == (True, {})
