from attractor.checks.suites.canary import with_canary
from tests.checks.suites.states import states

FOR_PYTEST = """
    import pytest

    @pytest.fixture
    def database():
        raise OSError("no server")

    def test_fails():
        assert 1 + 1 == 3  # only in the source

    def test_unready(database): ...

    @pytest.mark.xfail
    def test_expected():
        assert False

    class TestGroup:
        @pytest.mark.parametrize("n", [1])
        def test_passes(self, n): ...
"""
FOR_UNITTEST = """
    import unittest

    class Sums(unittest.TestCase):
        def test_a_part_fails(self):
            for n in (1, 2):
                with self.subTest(n):
                    self.assertEqual(n, 1)  # only in the source

        def test_passes(self): ...

        @unittest.skip("later")
        def test_skipped(self): ...

    class Unready(unittest.TestCase):
        def setUp(self):
            raise OSError("no server")

        def test_it(self): ...

    if __name__ == "__main__":
        unittest.main()
"""


def test_pytest_reports_every_state_though_make_tells_it_to_stop_early_and_report_elsewhere(project):
    project.write({"api/tests/test_a.py": FOR_PYTEST, "api/tests/test_0.py": "def test(:"})
    project.write({"Makefile": "test:\n\tcd api && pytest -x --tb=long --junitxml=own.xml\n"})
    results = project.run("make test")
    assert states(results.cases) == {
        "api/tests/test_0.py": "broken",
        "api/tests/test_a.py::test_fails": "failed",
        "api/tests/test_a.py::test_unready": "broken",
        "api/tests/test_a.py::test_expected": "skipped",
        "api/tests/test_a.py::TestGroup::test_passes[1]": "passed",
    }
    failed = results.cases["api/tests/test_a.py::test_fails"]
    assert failed.file == "api/tests/test_a.py"
    assert "AssertionError: assert (1 + 1) == 3" in failed.message
    assert "only in the source" not in failed.message


def test_pytest_runs_only_the_chosen_file_whatever_its_name(project):
    name = "-k $(x) a_test.py"
    project.write({name: with_canary(name, "def test_a(): ...", "qzx"), "test_b.py": "def test_b(): ..."})
    results = project.run(files=[name])
    assert states(results.cases) == {f"{name}::test_a": "passed", f"{name}::test_qzx": "failed"}
    assert results.command == "python -m pytest './-k $(x) a_test.py'"


def test_pytest_still_reports_when_a_script_replaces_the_python_path(project):
    project.write({"test_a.py": FOR_PYTEST, "check": "PYTHONPATH=. pytest"})
    cases = project.run("sh check").cases
    assert sorted(states(cases).values()) == ["broken", "failed", "passed", "skipped"]
    assert "only in the source" not in cases["test_a::test_fails"].message


def test_unittest_reports_every_state_under_the_same_ids_in_a_full_and_a_selected_run(project):
    project.write({"tests/test_a.py": FOR_UNITTEST, "tests/test_0.py": "import absent"})
    project.write({"tests/test_a.py": with_canary("a.py", project.read("tests/test_a.py"), "qzx")})
    full, selected = project.run(), project.run(files=["tests/test_a.py"])
    assert full.command == "python -m unittest discover -s tests"
    assert states(selected.cases) == {
        "tests/test_a.py::Sums::test_a_part_fails": "failed",
        "tests/test_a.py::Sums::test_passes": "passed",
        "tests/test_a.py::Sums::test_skipped": "skipped",
        "tests/test_a.py::TestQzx::test_qzx": "failed",
        "tests/test_a.py::Unready::test_it": "broken",
    }
    assert states(full.cases) == states(selected.cases) | {"tests/test_0.py": "broken"}
    message = full.cases["tests/test_a.py::Sums::test_a_part_fails"].message
    assert message.endswith("AssertionError: 2 != 1")
    assert "only in the source" not in message
