import asyncio

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from attractor.workspace.diff import Change
from attractor.workspace.repository import Repository
from tests.repositories import ENVIRONMENT, commit, git

LOOKALIKES = [
    "diff --git a/x b/x",
    "@@ -1 +1 @@",
    "--- a/x",
    "++ b",
    "\\ No newline",
    "Binary files differ",
    "",
    "a\rb",
]
contents = st.lists(st.sampled_from([*LOOKALIKES, *"abcdefgh", "é\x0c"]), max_size=25).map("\n".join)
trees = st.dictionaries(st.sampled_from(["a", "b c", 'q"\\', "d/é", "n\nl", " b/x"]), contents, max_size=4)


def change(directory, base, head):
    async def compare():
        return await Change.between(await Repository.open(directory, ENVIRONMENT), base, head)

    return asyncio.run(compare())


@settings(max_examples=40, suppress_health_check=[HealthCheck.too_slow])
@given(before=trees, after=trees)
def test_the_hunks_of_any_change_turn_the_old_files_into_the_new(tmp_path_factory, before, after):
    directory = tmp_path_factory.mktemp("project")
    base = commit(directory, before)
    head = commit(directory, dict.fromkeys(before) | after)
    rebuilt = dict(before)
    for file in change(directory, base, head).files.values():
        old = (
            rebuilt.pop(file.old_path, "").removesuffix("\n").split("\n") if before.get(file.old_path) else []
        )
        rebuilt.pop(file.old_path, None)
        new = []
        for hunk in file.hunks:
            while len(new) < hunk.lines.start - 1:
                new.append(old.pop(0))
            for number, line in hunk.numbered():
                if line[0] != "+":
                    assert old.pop(0) == line[1:]
                if number:
                    new.append(line[1:])
                    assert number == len(new)
        if file.status != "deleted":
            rebuilt[file.path] = "".join(f"{line}\n" for line in new + old)
    assert {path: text.removesuffix("\n") for path, text in rebuilt.items()} == {
        path: text.removesuffix("\n") for path, text in after.items()
    }


def test_a_users_own_diff_settings_change_nothing(tmp_path):
    lines = [f"{number}\n" if number % 4 else "\n" for number in range(40)]
    base = commit(tmp_path, {"a": "".join(lines)})
    head = commit(tmp_path, {"a": "".join(lines).replace("\n5\n", "\nfive\n").replace("\n21\n", "\n")})
    plain = change(tmp_path, base, head)
    for setting in (
        "context 9",
        "interHunkContext 20",
        "noprefix true",
        "suppressBlankEmpty true",
        "external false",
    ):
        git(tmp_path, "config", *f"diff.{setting}".split())
    assert change(tmp_path, base, head) == plain
    assert [hunk.lines for hunk in plain.files["a"].hunks] == [range(3, 10), range(19, 25)]
