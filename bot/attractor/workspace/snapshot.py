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

_OBJECTS = OURS / "objects"
# Outranks the commit's own attributes, so that files, searches and diffs show the bytes that it holds.
_AS_COMMITTED = "* !diff !filter !ident !working-tree-encoding !eol -text\n"


@asynccontextmanager
async def snapshot(
    repository: Repository, commit: str, environment: Mapping[str, str], sandbox: Sandbox | None
) -> AsyncIterator[Workspace]:
    """In the sandbox it stands at the real checkout's path, so editable installs import this code."""
    with TemporaryDirectory(prefix="attractor-", ignore_cleanup_errors=True) as temporary:
        root = Path(temporary).resolve()
        objects = repository.git_directory / "objects"
        git = repository.git.unconfigured(root)
        await git.output("init", "--quiet", "--template=", f"--object-format={repository.object_format}")
        (root / ".git/info").mkdir()
        (root / ".git/info/attributes").write_text(_AS_COMMITTED)
        if shallow := repository.shallow_commits:
            (root / ".git/shallow").write_text("".join(f"{name}\n" for name in shallow))
        alternates = root / ".git/objects/info/alternates"
        alternates.write_bytes(os.fsencode(objects))
        await git.with_settings(("checkout.workers", "0")).output("checkout", "--quiet", "--detach", commit)
        if sandbox is None:
            yield Workspace(Files(root, root), environment, None, of_commit=True)
            return
        alternates.write_bytes(os.fsencode(_OBJECTS))
        mounts = [
            Mount(objects, _OBJECTS),
            *_borrowed_objects(objects),
            *_dependencies(repository.root, root),
        ]
        yield Workspace(Files(root, repository.root), environment, sandbox, mounts, of_commit=True)


def _borrowed_objects(objects: Path) -> list[Mount]:
    """What a clone made with --reference or --shared relies on."""
    listing = objects / "info/alternates"
    stores = map(Path, listing.read_text().splitlines()) if listing.exists() else ()
    return [Mount(store, store) for store in stores if store.is_absolute() and store.is_dir()]


def _dependencies(real: Path, copy: Path) -> list[Mount]:
    """Packages that an earlier step installed in the real checkout."""
    mounts = []
    for name in DEPENDENCIES:
        if (real / name).is_dir() and not (real / name).is_symlink() and not os.path.lexists(copy / name):
            (copy / name).mkdir()
            mounts.append(Mount(real / name, real / name))
    (copy / ".git/info/exclude").write_text("".join(f"/{mount.target.name}/\n" for mount in mounts))
    return mounts
