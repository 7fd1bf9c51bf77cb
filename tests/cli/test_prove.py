import json
import sys
from pathlib import Path

import pytest

from tests.lanes import BUGGY, FIXED, PROJECT, STRONG, TEST_FILE
from tests.repositories import commit, git


@pytest.fixture
def branch(project, environment):
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    commit(project, PROJECT)
    git(project, "switch", "-c", "work")
    return lambda files: commit(project, files)


def test_a_branch_is_proven_against_the_default_branch_without_a_model(attractor, branch):
    branch({TEST_FILE: STRONG, "stats.py": FIXED})
    ran = attractor("prove")
    assert (ran.returncode, ran.stdout.count("✓ The tests"), "test_fraction" in ran.stdout) == (0, 2, True)
    assert "The whole suite, with the change: 3 ran, 0 failed, 0 skipped" in ran.stdout


def test_a_head_with_nothing_beyond_its_base_is_refused_at_once(attractor, branch):
    ran = attractor("prove")
    assert (ran.returncode, "--base HEAD~1" in ran.stderr, ran.stdout) == (1, True, "")


@pytest.mark.campaign
def test_a_fix_that_does_not_work_fails_with_the_proofs_as_data(attractor, branch):
    branch({TEST_FILE: STRONG, "stats.py": f"{BUGGY}#\n"})
    ran = attractor("prove", "--json")
    proofs = [(proof["id"], proof["passed"]) for proof in json.loads(ran.stdout)["proofs"]]
    assert (ran.returncode, proofs) == (1, [("red", True), ("green", False)])


@pytest.mark.campaign
def test_tests_that_cannot_load_at_the_base_need_the_feature_flag(attractor, branch):
    branch({"tests/test_new.py": f"import new\n{STRONG}", "new.py": "", "stats.py": FIXED})
    refused = attractor("prove")
    assert (refused.returncode, "--feature" in refused.stderr) == (1, True)
    assert attractor("prove", "--feature").returncode == 0


@pytest.mark.campaign
def test_other_settings_can_be_tried(attractor, branch, tmp_path):
    branch({TEST_FILE: STRONG, "stats.py": FIXED})
    (tmp_path / "other.yml").write_text("regression: ci\n")
    assert "left to CI" in attractor("prove", "--settings", tmp_path / "other.yml").stdout
