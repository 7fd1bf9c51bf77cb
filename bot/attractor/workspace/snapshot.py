"""A throwaway checkout of one commit, with a git directory of its own."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from attractor.workspace.checkout import DEPENDENCIES, Workspace
from attractor.workspace.files import Files
from attractor.workspace.repository import Repository
from attractor.workspace.sandbox import OURS, Mount, Sandbox

OBJECTS = OURS / "objects"
# Outranks the commit's own attributes, so that files, searches and diffs show the bytes that it holds.
_AS_COMMITTED = "* !diff !filter !ident !working-tree-encoding !eol !merge -text\n"
_SETTINGS = """\
[core]
\trepositoryformatversion = {version}
[user]
\tname = Attractor
\temail = attractor@localhost
"""


@asynccontextmanager
async def snapshot(
    repository: Repository, commit: str, environment: Mapping[str, str], sandbox: Sandbox | None
) -> AsyncIterator[Workspace]:
    """In the sandbox it stands at the real checkout's path, so editable installs import this code."""
    with TemporaryDirectory(prefix="attractor-", ignore_cleanup_errors=True) as temporary:
        root = Path(temporary).resolve()
        write_git_directory(root / ".git", repository, commit, repository.git_directory / "objects")
        git = repository.git.unconfigured(root).with_settings(("checkout.workers", "0"))
        await git.output("read-tree", "--reset", "-u", commit)
        if sandbox is None:
            yield Workspace(Files(root, root), environment, None, of_commit=True)
            return
        (root / ".git/objects/info/alternates").write_bytes(os.fsencode(OBJECTS))
        mounts = [*lent_objects(repository), *_dependencies(repository.root, root)]
        yield Workspace(Files(root, repository.root), environment, sandbox, mounts, of_commit=True)


def write_git_directory(directory: Path, repository: Repository, head: str, objects: Path) -> None:
    """A new one that borrows the repository's objects, and has none of its refs, settings or hooks."""
    usual = repository.object_format == "sha1"
    extensions = "" if usual else f"[extensions]\n\tobjectformat = {repository.object_format}\n"
    files = {
        "HEAD": f"{head}\n",
        "config": _SETTINGS.format(version=int(not usual)) + extensions,
        "info/attributes": _AS_COMMITTED,
        "objects/info/alternates": str(objects),
    }
    if shallow := repository.shallow_commits:
        files["shallow"] = "".join(f"{name}\n" for name in shallow)
    for name in ("refs", "info", "objects/info"):
        (directory / name).mkdir(parents=True)
    for name, text in files.items():
        (directory / name).write_bytes(os.fsencode(text))


def lent_objects(repository: Repository) -> list[Mount]:
    """With those that a clone made with --reference or --shared relies on."""
    objects = repository.git_directory / "objects"
    listing = objects / "info/alternates"
    stores = map(Path, listing.read_text().splitlines()) if listing.exists() else ()
    borrowed = (Mount(store, store) for store in stores if store.is_absolute() and store.is_dir())
    return [Mount(objects, OBJECTS), *borrowed]


def _dependencies(real: Path, copy: Path) -> list[Mount]:
    """Packages that an earlier step installed in the real checkout."""
    mounts = []
    for name in DEPENDENCIES:
        if (real / name).is_dir() and not (real / name).is_symlink() and not os.path.lexists(copy / name):
            (copy / name).mkdir()
            mounts.append(Mount(real / name, real / name))
    (copy / ".git/info/exclude").write_text("".join(f"/{mount.target.name}/\n" for mount in mounts))
    return mounts
