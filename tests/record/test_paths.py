import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.record.paths import node_of, segment, step_path

IDS = st.text("./#%2F\\\0é", min_size=1) | st.text(min_size=1)


@pytest.mark.parametrize(
    ("node", "path"), [("fix", "fix#2"), ("prüfen-1", "prüfen-1#2"), ("../a#1", "%2E%2E%2Fa%231#2")]
)
def test_a_step_path_is_the_node_and_the_number_of_its_visit(node, path):
    assert step_path("build#1/api/", node, 2) == f"build#1/api/{path}"


@given(IDS, IDS, st.integers(1, 10**6))
def test_any_node_comes_back_from_its_step_path(branch, node, visit):
    assert node_of(step_path(f"fork#1/{segment(branch)}/", node, visit)) == node


@given(IDS)
def test_any_id_makes_one_harmless_part_of_a_file_path(node):
    assert not set(segment(node)) & set("./\\#\0")


@given(st.text("%#/F2") | st.text())
def test_any_text_can_be_asked_for_its_node(text):
    assert len(node_of(text)) <= len(text)


def test_the_longest_id_still_names_a_directory_inside_the_run(journal):
    directory = journal.step_directory(step_path("", "../" * 26 + "..", 1_000_000))
    assert directory.is_dir()
    assert directory.resolve().parent == journal.directory.resolve() / "steps"
