"""What a release has stored opens in every later one. Never change these samples: add new ones."""

import shutil
from pathlib import Path

import attractor
from tests.checks.proofs.shops import Shop, proven
from tests.lanes import Script
from tests.repositories import git


def test_a_run_that_waited_at_its_gate_in_format_1_goes_on_to_a_proof(tmp_path, models):
    sample, shop = Path(__file__).with_name("waiting-run-1"), Shop(tmp_path, models)
    git(tmp_path, "clone", "--branch=main", sample / "repository.bundle", shop.repository)
    git(shop.repository, "fetch", "origin", "refs/attractor/*:refs/attractor/*")
    shutil.copytree(sample / "run", tmp_path / "run")
    models.script = script = Script()

    result = attractor.resume(
        tmp_path / "run", answer="approve", cwd=shop.repository, environment=shop.environment
    )

    assert (proven(result), dict(script.calls)) == (True, {"critic": 1})
    assert "sum(values) / len(values)" in shop.published(result, "stats.py")
