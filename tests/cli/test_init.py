from pathlib import Path

import pytest
from ruamel.yaml import YAML

from attractor.llm.providers import KEY_VARIABLES
from attractor.runs.settings import Settings, parse_settings
from tests.repositories import commit

WORKFLOW = ".github/workflows/attractor.yml"
SETTINGS = ".github/attractor.yml"


@pytest.fixture(autouse=True)
def repository(project):
    commit(project, {})


def test_it_writes_a_workflow_with_the_least_permissions_and_settings_that_change_nothing(attractor, project):
    ran = attractor("init", "--action", "octo-org/attractor-bot@" + "a" * 40, OPENAI_API_KEY="sk-private")
    workflow = YAML(typ="safe").load(project / WORKFLOW)
    (job,) = workflow["jobs"].values()
    checkout, bot = job["steps"]
    assert "gh secret set OPENAI_API_KEY" in ran.stdout
    assert (workflow["permissions"], job["permissions"]) == (
        {},
        {"contents": "read", "pull-requests": "write"},
    )
    assert "pull_request.number" in job["concurrency"]["group"]
    assert checkout["with"] == {"persist-credentials": False}
    assert bot == {
        "uses": "octo-org/attractor-bot@" + "a" * 40,
        "with": {"openai-api-key": "${{ secrets.OPENAI_API_KEY }}"},
    }
    assert parse_settings((project / SETTINGS).read_text(), SETTINGS) == Settings()


def test_it_never_overwrites_a_persons_work_unasked(attractor, project):
    assert [attractor("init").returncode for _ in range(2)] == [0, 0]
    commit(project, {WORKFLOW: "mine", SETTINGS: "mine"})
    refused = attractor("init")
    assert (refused.returncode, "--force" in refused.stderr, (project / WORKFLOW).read_text()) == (
        1,
        True,
        "mine",
    )
    assert attractor("init", "--force").returncode == 0
    assert ((project / WORKFLOW).read_text()[:5], (project / SETTINGS).read_text()) == ("name:", "mine")


@pytest.mark.parametrize("variable", KEY_VARIABLES)
def test_whichever_key_is_set_goes_to_an_input_that_the_action_has(attractor, project, variable):
    attractor("init", **{variable: "key"})
    (job,) = YAML(typ="safe").load(project / WORKFLOW)["jobs"].values()
    ((name, value),) = job["steps"][-1]["with"].items()
    assert name in YAML(typ="safe").load(Path(__file__).parents[2] / "action.yml")["inputs"]
    assert variable in value
