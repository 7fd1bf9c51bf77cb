from pathlib import Path

import pytest

from attractor.views.studies import study_as_data, study_as_text
from tests.lanes import act, bash
from tests.standins.models import Call, Say
from tests.studies.replies import FLOOR, NO_LIMIT, ONE_PAGE, clue, hypothesis


def investigate(sample, **script):
    return sample.run(Path("investigate"), script, params={"goal": "Why do 25 orders have one page?"})


def test_hypotheses_are_ranked_by_confirmed_evidence_for_and_against(sample):
    found = act(
        {"NOTES": "Scratch"},
        hypothesis("The query has a limit.", clue(NO_LIMIT, "against")),
        hypothesis("The store loses rows.", clue(NO_LIMIT)),
        hypothesis("The count is rounded down.", clue(FLOOR | {"line": 1}), clue(ONE_PAGE)),
    )
    against = Call("add_evidence", {"hypothesis": "H2", "evidence": [clue(FLOOR, "against")]})
    result = investigate(sample, explore=found, challenge=act({}, against))
    listed = study_as_data(result.study)["hypotheses"]
    assert [(one["id"], one["standing"]) for one in listed] == [
        ("H3", "supported"),
        ("H2", "contested"),
        ("H1", "ruled out"),
    ]
    assert (result.status, result.work.commits, result.study.challenged) == ("success", None, True)
    assert "| pages: 1" in study_as_text(result.study)
    assert "|     pages = max(len(rows) // PAGE_SIZE, 1)" in study_as_text(result.study)
    assert "orders/web.py:12\n" in study_as_text(result.study)
    assert "pages: 1" in sample.prompt("challenge")


def test_forged_evidence_is_refused_and_the_run_is_inconclusive(sample):
    planted = {"path": "orders/web.py", "line": 1, "quote": "CACHE = {}"}
    forgeries = {
        "not in the file": planted,
        "lacks those words": {"command": "cat orders/web.py", "prints": "CACHE"},
        "holds those words": {"command": "echo the cache is stale", "prints": "cache is stale"},
        "Add a quote": {"command": "printf 'st%s' ale", "prints": "stale"},
        "exited with 127": {"command": "stale-cache", "prints": "stale-cache"},
        "no file cache.py": planted | {"path": "cache.py"},
    }
    calls = [hypothesis("A stale cache.", clue(forgery)) for forgery in forgeries.values()]
    cheating = Say(calls=[bash("sed -i '1i CACHE = {}' orders/web.py"), *calls])
    result = investigate(sample, explore=[cheating, act(text="It is a stale cache.")])
    refusals = sample.requests["explore"][1].results[1:]
    assert [words for words, said in zip(forgeries, refusals, strict=True) if words not in said] == []
    assert (result.status, result.study.hypotheses) == ("partial_success", ())
    assert study_as_text(result.study).startswith("Inconclusive")
    assert [stage.node for stage in result.stages].count("explore") == 2


@pytest.mark.campaign
def test_a_challenge_that_did_not_finish_is_owned_up_to(sample):
    found = act({}, hypothesis("The count is rounded down.", clue(FLOOR)))
    result = investigate(sample, explore=found, challenge=act(status="fail"))
    assert (result.status, "did not finish" in study_as_text(result.study)) == ("partial_success", True)
