"""Reads commits, trees and blobs."""

import io
import os
from typing import NamedTuple

from . import git

_COMMIT_FIELDS = ["%H", "%P", "%B", "%T", "%an", "%ae", "%aI", "%cn", "%ce", "%cI"]


class Commit(NamedTuple):
    sha: str
    parents: list[str]
    message: str
    signed: bool
    """Only the hub knows, and fills it in."""
    tree: str
    author: dict[str, str]
    committer: dict[str, str]


class Entry(NamedTuple):
    mode: str
    type: str
    sha: str
    path: str


def log(bare, *arguments, **options):
    shape = "--format=" + "%x00".join(_COMMIT_FIELDS)
    fields = git.output(bare, "log", "-z", shape, *arguments, "--", **options).decode().split("\0")
    commits = []
    for start in range(0, len(fields) - 1, len(_COMMIT_FIELDS)):
        sha, parents, message, tree, *people = fields[start : start + len(_COMMIT_FIELDS)]
        author, committer = (
            dict(zip(("name", "email", "date"), person, strict=True)) for person in (people[:3], people[3:])
        )
        commits.append(Commit(sha, parents.split(), message, False, tree, author, committer))
    return commits


def entries(bare, tree, *arguments, **options):
    lines = os.fsdecode(git.output(bare, "ls-tree", "-z", tree, *arguments, **options)).split("\0")[:-1]
    return [Entry(*head.split(), path) for head, _, path in (line.partition("\t") for line in lines)]


def read(bare, shas):
    stream = io.BytesIO(git.output(bare, "cat-file", "--batch", stdin=_lines(shas)))
    return [stream.read(int(stream.readline().split()[2]) + 1)[:-1] for _ in shas]


def kinds(bare, names, **options):
    """Each object's type, or "missing"."""
    answer = git.text(bare, "cat-file", "--batch-check=%(objecttype)", stdin=_lines(names), **options)
    return [line.split()[-1] for line in answer.splitlines()]


def write(bare, kind, content):
    return git.text(bare, "hash-object", "-w", "-t", kind, "--stdin", stdin=content)


def _lines(names):
    return "".join(f"{name}\n" for name in names).encode()
