"""The drift review's workflows, under the tools that others wrote for them."""

import pytest

from tests.test_action import ROOT, run, tool, under_act

STEP = """on: push
jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: ./.attractor
        with:
          drift: true
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
"""
OWN = ROOT / ".github/workflows/attractor.yml"


def test_zizmor_finds_nothing_in_this_repositorys_own_workflow():
    assert "No findings" in run(tool("zizmor"), "--offline", "--strict-collection", OWN, cwd=ROOT)


@pytest.mark.campaign
@pytest.mark.parametrize("event", ["push", "schedule"])
def test_under_act_a_schedule_or_the_input_opens_the_issue(watched, hub, runner, models, tmp_path, event):
    # With a `ref`, act would fetch the checkout action instead of copying the directory.
    own = "".join(line for line in OWN.read_text().splitlines(keepends=True) if " ref: " not in line)
    (tmp_path / "workflow.yml").write_text(
        STEP if event == "push" else own.replace("- uses: ./", "- uses: ./.attractor")
    )
    job = runner.wake((event, {"repository": {"default_branch": "main"}}))
    under_act(job, tmp_path / "workflow.yml", hub, models)
    assert len(watched.ids) == 1
