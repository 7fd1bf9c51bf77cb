import contextlib
import difflib
import resource

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attractor.agent.patch import APPLY_PATCH
from attractor.agent.patch_format import parse_patch
from attractor.agent.tool import ToolError
from attractor.workspace.files import Change, FileRefused, Files
from tests.agent.desks import call, desk_at, put, tree

CLASSES = "class A:\n  def f(x):\n    go\nclass B:\n  def e():\n    go\n  def f(x):\n    go\n"


def patch(root, body):
    return call(APPLY_PATCH, desk_at(root), patch=f"*** Begin Patch\n{body}\n*** End Patch\n")


def test_one_patch_adds_updates_moves_and_deletes(tmp_path):
    put(tmp_path, {"a": "1\n2\n", "run": "old\n", "gone": "x", "same": "kept"})
    (tmp_path / "run").chmod(0o751)
    said = patch(
        tmp_path,
        "*** Add File: new/deep/b\n+one\n\n+\n+three\n\n*** Delete File: gone\n\n"
        "*** Update File: a\n-2\n+two\n"
        "*** Update File: run\n*** Move to: bin/run\n@@\n-old\n+new\n"
        "*** Update File: same\n*** Move to: moved\n"
        "*** Update File: bin/run\n new\n+more\n*** Add File: empty",
    )
    assert said.split("\n")[:4] == [
        "Added new/deep/b.",
        "Deleted gone.",
        "Updated a.",
        "Moved run to bin/run.",
    ]
    assert tree(tmp_path) == {
        "new/deep/b": b"one\n\n\nthree\n",
        "a": b"1\ntwo\n",
        "bin/run": b"new\nmore\n",
        "moved": b"kept",
        "empty": b"",
    }
    assert (tmp_path / "bin/run").stat().st_mode & 0o777 == 0o751


@pytest.mark.parametrize(
    ("before", "hunks", "after"),
    [
        (CLASSES, "@@ class B:\n@@   def f(x):\n-    go\n+    stop", CLASSES[:-3] + "stop\n"),
        (CLASSES, "@@ class B\n@@ def f\n-    go\n+    stop", CLASSES[:-3] + "stop\n"),
        ("N = 30\nx\n", "@@ N = 30\n-N = 30\n+N = 60", "N = 60\nx\n"),
        ("f:\na\nb\n", "@@ f:\n-a\n+1\n@@ f:\n-b\n+2", "f:\n1\n2\n"),
        ("a\nb\n", "@@ -1,2 +1,2 @@\n a\n-b\n\\ No newline at end of file\n+c", "a\nc\n"),
        ("x\ny\nx\n", "@@\n-x\n+z\n*** End of File", "x\ny\nz\n"),
        ("a\nb\n", "@@\n+last\n@@\n-a\n+1", "1\nb\nlast\n"),
        ("a\nb\n", "@@ a\n+between", "a\nbetween\nb\n"),
        ("", "@@\n+first", "first\n"),
        ("a\n\nb\n", " a\n\n-b\n+c", "a\n\nc\n"),
        ("a\nb\nc\n", "@@\n-a\n+1\n\n\n@@\n-c\n+3\n", "1\nb\n3\n"),
        ("\tif a:  \n\t\tb\n", "     if a:\n-  b\n+\t\tc", "\tif a:  \n\t\tc\n"),
        (" x\nx\n", "-x\n+y", " x\ny\n"),
        ("\u201ca\u201d \u2013\u00a0b\nc\n", ' "a" - b\n-c\n+d', "\u201ca\u201d \u2013\u00a0b\nd\n"),
        ("*** Delete File: a\nb\n", " *** Delete File: a\n-b\n+c", "*** Delete File: a\nc\n"),
        ("a\x0cb\u2028c\nd\n", " a\x0cb\u2028c\n-d", "a\x0cb\u2028c\n"),
    ],
)
def test_a_hunk_finds_its_place(tmp_path, before, hunks, after):
    put(tmp_path, {"a": before})
    assert patch(tmp_path, f"*** Update File: a\n{hunks}") == "Updated a."
    assert tree(tmp_path) == {"a": after.encode()}


@pytest.mark.parametrize(
    "form",
    [
        "<<'EOF'\n{}\nEOF\n",
        '<<"EOF"\n{}\nEOF',
        "apply_patch <<PATCH\n{}\nPATCH",
        "```diff\n{}\n```",
        "\n {} \n",
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_wrappers_and_padding_are_ignored(tmp_path, form, end):
    text = form.format("*** Begin Patch \n  *** Add File: a \n+1\n *** End Patch").replace("\n", end)
    assert (call(APPLY_PATCH, desk_at(tmp_path), input=text), tree(tmp_path)) == ("Added a.", {"a": b"1\n"})


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ("*** Update File: b\n-total = prize\n+x", "The nearest match is:\n2\ttotal = price"),
        ("*** Update File: b\n@@ def cost():\n-top", "The @@ line is not in b"),
        ("*** Update File: b\n-total = price\n@@\n-top", "matches b at line 1, but must lie below"),
        ("*** Update File: b\n-top\n*** End of File", "must lie at the end"),
        ("*** Update File: b\ntop", "Line 9 of the patch, 'top': each line of a hunk"),
        ("*** Update File: b", "is empty"),
        ("*** Update File: gone\n-x", "removed earlier"),
        ("*** Update File: absent\n-x", "No such file"),
        ("*** Delete File: absent", "No such file"),
        ("*** Delete File: dir", "not a file"),
        ("*** Add File: dir\n+x", "not a file"),
        ("*** Add File: b/c\n+x", "Not a directory"),
        ("*** Add File: new/deep\n+x", "not a file"),
        (f"*** Add File: {'n' * 300}\n+x", "too long"),
        ("*** Add File: c\nx", "must start with +"),
        ("*** Add File: ../c\n+x", "outside"),
        ("*** Add File: .git/hooks/c\n+x", "belongs to git"),
        ("*** Update File: b\n*** Move to: ../c", "outside"),
    ],
)
def test_a_patch_that_fails_anywhere_changes_nothing(tmp_path, last, cause):
    put(tmp_path, {"p/a": "1\n", "p/b": "top\ntotal = price\n", "p/gone": "x\n", "p/dir/c": ""})
    before = tree(tmp_path)
    good = "*** Update File: a\n-1\n+2\n*** Delete File: gone\n*** Add File: new/deep/c\n+3"
    said = patch(tmp_path / "p", f"{good}\n{last}")
    assert said.startswith("Error: No file was changed.")
    assert cause in said
    assert tree(tmp_path) == before


def test_a_patch_that_was_cut_off_is_refused(tmp_path):
    said = call(APPLY_PATCH, desk_at(tmp_path), patch="*** Begin Patch\n*** Add File: a\n+1")
    assert ("last line" in said, tree(tmp_path)) == (True, {})


def test_a_write_that_runs_out_of_room_loses_nothing(tmp_path):
    put(tmp_path, {"a": "1\n", "b": "2\n"})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        said = patch(tmp_path, f"*** Update File: a\n-1\n+3\n*** Update File: b\n+{'x' * 50_000}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert ("File too large" in said, tree(tmp_path)) == (True, {"a": b"1\n", "b": b"2\n"})


def test_a_failure_among_the_renames_puts_back_what_was_done(tmp_path):
    put(tmp_path, {"a": "1", "b": "2"})
    # The directory d appears only after d has been staged as a file.
    changes = [Change("a", b"3"), Change("b", None), Change("c", b""), Change("d", b""), Change("d/e", b"")]
    with pytest.raises(FileRefused):
        Files(tmp_path, tmp_path).change(changes)
    assert tree(tmp_path) == {"a": b"1", "b": b"2"}


def test_links_are_edited_through_and_deleted_as_links_and_never_lead_outside(tmp_path):
    put(tmp_path, {"p/a": "1\n2\n", "outside": "1\n"})
    root = tmp_path / "p"
    for name, target in {"link": "a", "spare": "a", "out": "../outside", "up": ".."}.items():
        (root / name).symlink_to(target)
    for body in (
        "Update File: out\n-1",
        "Add File: out\n+2",
        "Delete File: up/outside",
        "Add File: up/b\n+2",
    ):
        assert "leads outside" in patch(root, f"*** {body}")
    both = "*** Update File: link\n-1\n+3\n*** Update File: a\n-2\n+4"
    patch(root, f"{both}\n*** Delete File: spare\n*** Delete File: out\n*** Delete File: up")
    assert tree(tmp_path) == {"p/a": b"3\n4\n", "p/link": b"3\n4\n", "outside": b"1\n"}
    assert (root / "link").is_symlink()


PIECES = [
    "*** Add File: a",
    "*** Update File: a",
    "*** Delete File:",
    "*** Move to: b",
    "*** End of File",
    "@@",
]


@given(st.lists(st.sampled_from([*PIECES, "", " x", "-x", "+x"]) | st.text(max_size=4), max_size=8))
def test_any_text_is_parsed_or_refused(lines):
    with contextlib.suppress(ToolError):
        for operation in parse_patch("\n".join(["*** Begin Patch", *lines, "*** End Patch"])):
            assert operation.path
            assert all(line[0] in " +-" for hunk in operation.hunks for line in hunk.lines)


@settings(max_examples=60)
@given(*[st.lists(st.text("ab @*+-", max_size=3), min_size=1, max_size=12, unique=True)] * 2, st.booleans())
def test_a_diff_between_two_files_turns_one_into_the_other(tmp_path_factory, old, new, windows):
    root, end = tmp_path_factory.mktemp("patched"), "\r\n" if windows else "\n"
    put(root, {"a": end.join([*old, ""])})
    patch(
        root, "\n".join(["*** Update File: a", *list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:]])
    )
    assert tree(root) == {"a": end.join([*new, ""]).encode()}
