"""Each shipped pipeline's own end-to-end test, run against an installed copy."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from scripts.installation.stage import ROOT, Stage, Venv, require

_TOOLS = r"(?m)^(?:hypothesis|openapi-schema-validator|pygithub|pytest)==\S+"

# By file, the words with which each test's name begins.
_AS_JOBS = {
    "checks/reproduction/test_proving.py": ["a_fault_is_posted_with_its_proof"],
    "jobs/drift/test_correcting.py": ["a_command_opens_a_pull_request"],
    "jobs/lane/test_defect.py": ["a_label_and_an_approval", "a_feature_needs_a_writers_criteria"],
    "jobs/lane/test_gallery.py": ["bug_fix_goes_from_a_command"],
    "jobs/lane/test_orders.py": ["fix_adds_one_tested_commit"],
    "jobs/lane/test_studies.py": ["a_label_gets_the_likeliest", "a_simulation_is_posted", "an_improved_text"],
    "jobs/review/test_answering.py": ["a_maintainers_question_is_answered"],
    "jobs/review/test_control.py": ["multi_lens_review_works"],
    "missions/test_author.py": ["through_the_bot"],
    "missions/test_fix_ci.py": ["a_failed_check_is_reproduced"],
    "playbook/test_learning.py": ["a_rejected_finding_becomes_a_lesson"],
}
_ON_A_LAPTOP = {
    "checks/changes/test_feature_build.py": ["parts_are_built_at_once"],
    "checks/changes/test_refactor.py": ["an_edited_test_is_sent_back"],
    "checks/changes/test_test_gen.py": ["exact_tests_are_proven"],
    "checks/probes/test_node.py": ["the_example"],
    "cli/test_prove.py": ["a_branch_is_proven_against"],
    "missions/test_objective.py": ["solve_refuses_a_script"],
    "missions/test_task_runner.py": ["red_commands_turn_green"],
    # A simulated run shows too little to count.
    "test_examples.py": ["(?!it_is_clean|no_shipped)"],
}


def with_test_tools(venv: Venv) -> Venv:
    """The tests' fixtures import the server too."""
    tools = re.findall(_TOOLS, (venv.stage.source / "requirements/dev.txt").read_text())
    return venv.with_more("tests", *tools, *venv.stage.extras["server"])


def check_pipelines(tester: Venv) -> str:
    left = _test(tester, _AS_JOBS | _ON_A_LAPTOP, tester.python)
    ran = {Path(json.loads(pin.read_text())["graph"]).stem for pin in left.rglob("pipeline.json")}
    shipped = {graph.stem for graph in (tester.package / "pipelines").rglob("*.dot")}
    require(shipped <= ran, f"No test ran {', '.join(sorted(shipped - ran))}. Name one in {__file__}.")
    return f"{len(shipped)} graphs"


def check_jobs(tester: Venv, python: Path) -> Sequence[Path]:
    """Runs each kind of job with that Python, and gives the directories of the runs."""
    left = _test(tester, _AS_JOBS, python)
    return sorted(journal.parent for journal in left.glob("**/job-*/temp/**/journal.jsonl"))


def _test(tester: Venv, chosen: dict[str, list[str]], python: Path) -> Path:
    stage = tester.stage
    suite, left = _suite(stage), stage.directory / f"left-by-{python.parents[1].name}"
    tests = []
    for file, beginnings in chosen.items():
        for beginning in beginnings:
            names = re.findall(rf"(?m)^def (test_{beginning}\w*)", (suite / "tests" / file).read_text())
            require(names, f"tests/{file} has no test_{beginning}. Correct {__file__}.")
            tests += [f"tests/{file}::{name}" for name in names]
    options = ["-q", "--tb=short", "-m", "", f"--basetemp={left}"]
    other = {} if python == tester.python else {"BOT_PYTHON": str(python)}
    stage.run(tester.python, "-m", "pytest", *options, *tests, cwd=suite, **other)
    return left


def _suite(stage: Stage) -> Path:
    """The tests without the source, so that nothing can be read from there."""
    if not (suite := stage.directory / "suite").exists():
        shutil.copytree(stage.source / "tests", suite / "tests")
        shutil.copy(stage.source / "pyproject.toml", suite)
        for directory, pattern in ((".cache", "github-openapi-*.json"), ("docs", "*.png")):
            (suite / directory).mkdir()
            for file in (ROOT / directory).glob(pattern):
                shutil.copy(file, suite / directory)
        stage.hand_over(suite)
    return suite
