"""What a project needs besides its commit: ignored files, such as installed packages, and caches."""

import os
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from attractor.workspace.checkout import DEPENDENCIES
from attractor.workspace.git import Git
from attractor.workspace.store import GITLINK

LITTER = ("__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis")
"""Never part of a change, and never carried from one tree to another."""

_CREDENTIALS = (".env", ".env.*", ".envrc", ".netrc", ".npmrc", ".pypirc", "gha-creds-*", "*.pem", "*.key")
_CACHES = """
    .cache/go-build .cache/ms-playwright .cache/node .cache/pypoetry .cache/uv .cargo/git .cargo/registry
    .gradle/caches .gradle/wrapper .local/lib .m2/repository .nuget/packages .yarn/berry go/pkg/mod
"""


async def ignored_in(git: Git, *exclusions: str) -> list[Path]:
    """The outermost files and directories that git ignores there."""
    listing = await git.output("ls-files", "-z", "--others", "--directory", *exclusions)
    paths = {Path(os.fsdecode(name)) for name in listing.split(b"\0") if name}
    return sorted(path for path in paths if paths.isdisjoint(path.parents) and not is_litter(path))


async def installed_in(git: Git, private: Sequence[Path]) -> list[Path]:
    """What earlier steps left in the user's checkout: ignored files without credentials, and submodules."""
    rules = ["--ignored", "--exclude-standard", *(f"--exclude={name}" for name in DEPENDENCIES)]
    staged = os.fsdecode(await git.output("ls-files", "-z", "--stage")).split("\0")
    submodules = [Path(line.partition("\t")[2]) for line in staged if line.startswith(GITLINK)]
    return [
        path
        for path in (*await ignored_in(git, *rules), *submodules)
        if os.path.lexists(git.directory / path)
        and not any(fnmatch(path.name, pattern) for pattern in _CREDENTIALS)
        and not any(other.is_relative_to(git.directory / path) for other in private)
    ]


def is_litter(path: Path) -> bool:
    return any(fnmatch(part, pattern) for part in path.parts for pattern in LITTER)


def own_caches(home: Path, mounted: Sequence[Path]) -> list[Path]:
    """The caches that a run can have for itself, from the home. No other mount may lie in or around one."""
    caches = (home / name for name in _CACHES.split())
    return [
        cache.relative_to(home)
        for cache in caches
        if not any(path.is_relative_to(cache) or cache.is_relative_to(path) for path in mounted)
    ]


def is_cache(home: Path, path: Path) -> bool:
    return any(path == home / name for name in _CACHES.split())
