import pytest

from attractor.agent.file_tools import EDIT_FILE, READ_FILE, WRITE_FILE
from attractor.agent.patch import APPLY_PATCH
from tests.agent.desks import call, desk_at, put, tree

EDITS = {
    "edit_file": lambda desk, shown: call(
        EDIT_FILE, desk, path="a", old_string="\n".join(shown[1:]), new_string=changed(shown[1:])
    ),
    "write_file": lambda desk, shown: call(WRITE_FILE, desk, path="a", content=changed(shown)),
    "apply_patch": lambda desk, shown: call(
        APPLY_PATCH,
        desk,
        patch=f"*** Begin Patch\n*** Update File: a\n {shown[0]}\n-{shown[1]}\n"
        f"+{shown[1].replace('two', '2')}\n+new\n {shown[2]}\n*** End Patch",
    ),
}


def changed(lines):
    return "\n".join(f"{line.replace('two', '2')}\nnew" if "two" in line else line for line in lines)


def marked(codec):
    return tuple(f"\ufeffé\r\n{middle}\r\nend\r\n".encode(codec) for middle in ("two", "2\r\nnew"))


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"one\r\ntwo\r\nend\r\n", b"one\r\n2\r\nnew\r\nend\r\n"),
        (b"one\ntwo\r\nend\n", b"one\n2\r\nnew\r\nend\n"),
        (b"one\r\ntwo\nend\r\n", b"one\r\n2\nnew\nend\r\n"),
        (b"one\ntwo\nend", b"one\n2\nnew\nend"),
        (b"one\r\ntwo\r\nend", b"one\r\n2\r\nnew\r\nend"),
        (b"o\rne\ntwo\nend\r", b"o\rne\n2\nnew\nend\r"),
        (b"\xe9\xe8\ntwo \xfc\n\xef\xbf\xbd\xe2\x82\n", b"\xe9\xe8\n2 \xfc\nnew\n\xef\xbf\xbd\xe2\x82\n"),
        *map(marked, ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"]),
    ],
)
def test_an_edit_of_what_was_read_keeps_all_that_the_model_cannot_see(tmp_path, edit, before, after):
    put(tmp_path, {"a": before})
    (tmp_path / "a").chmod(0o750)
    desk = desk_at(tmp_path)
    shown = [line.partition("\t")[2] for line in call(READ_FILE, desk, path="a").split("\n")]
    EDITS[edit](desk, shown)
    assert (tree(tmp_path), (tmp_path / "a").stat().st_mode & 0o777) == ({"a": after}, 0o750)


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("a\nb", "b\n", "c\n", "a\nc"),
        ("a\nb\n", "b\n", "c", "a\nc\n"),
        ("a\r\nb", "b", "b\n", "a\r\nb\r\n"),
        ("a\nb\n", "b\n", "b", "a\nb"),
        ("a\nb\n", "b\n", "", "a\n"),
        ("a\r\nb\nc\r\n", "\n", "\n\n", "a\r\n\r\nb\n\nc\r\n\r\n"),
        ("a.\\n[\r\n", ".\\n[", "\\1", "a\\1\r\n"),
    ],
)
def test_the_last_newline_changes_only_in_an_edit_that_changes_nothing_else(
    tmp_path, before, old, new, after
):
    put(tmp_path, {"a": before})
    call(EDIT_FILE, desk_at(tmp_path), path="a", old_string=old, new_string=new, replace_all=True)
    assert tree(tmp_path) == {"a": after.encode()}


@pytest.mark.parametrize(("before", "after"), [(b"a\r\nb", b"c\r\nd"), (b"a", b"c\nd"), (b"a\n", b"c\nd\n")])
def test_a_file_that_is_written_over_ends_as_it_did(tmp_path, before, after):
    put(tmp_path, {"a": before})
    call(WRITE_FILE, desk_at(tmp_path), path="a", content="c\nd\n")
    assert tree(tmp_path) == {"a": after}


@pytest.mark.parametrize("before", [None, b"", b"\0\r\n\xff"])
def test_a_new_empty_or_binary_file_is_written_as_given(tmp_path, before):
    put(tmp_path, {} if before is None else {"a": before})
    call(WRITE_FILE, desk_at(tmp_path), path="a", content="1\r\n2\n3")
    assert tree(tmp_path) == {"a": b"1\r\n2\n3"}


@pytest.mark.parametrize(
    ("old", "said"),
    [
        ("def f7000(x):\n  return x + 7000", "is:\n14001\tdef f7000(x):\n14002\t\treturn x + 7000"),
        ("def f9000(y):\n\treturn y + 9000\n", "is:\n18001\tdef f9000(x):\n18002\t\treturn x + 9000"),
        ("chekout_total", "is:\n20001\t…" + "; " * 58 + "checkout_total"),
        ("zzz qqq", "Nothing like it"),
        ("return x + 999", "11 times, from line 2000, 19982,"),
    ],
)
def test_a_failed_edit_shows_the_nearest_lines_with_their_numbers(tmp_path, old, said):
    functions = "".join(f"def f{n}(x):\n\treturn x + {n}\n" for n in range(10_000))
    put(tmp_path, {"a": functions + "; " * 5000 + "checkout_total" + "; " * 5000})
    answer = call(EDIT_FILE, desk_at(tmp_path), path="a", old_string=old, new_string="")
    assert all(part in answer for part in said.split("; ")), answer
    assert len(answer) < 400
