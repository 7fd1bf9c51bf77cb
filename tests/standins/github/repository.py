"""The bare repository behind the stand-in."""

import functools
import itertools
import os
from dataclasses import dataclass
from pathlib import Path

from . import diff, git, objects

DEFAULT_BRANCH = "main"

_NAME, _EMAIL = "octocat", "octocat@example.com"
_CONFIG = """\
[core]
    fsync = none
[gc]
    auto = 0
[transfer]
    hideRefs = refs/forks
[receive]
    autogc = false
    hideRefs = refs/pull
[uploadpack]
    allowFilter = true
    allowAnySHA1InWant = true
"""


@dataclass(frozen=True)
class Symlink:
    target: str


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)
        formats = {"GIT_DEFAULT_REF_FORMAT": "files", "GIT_DEFAULT_HASH": "sha1"}
        self._git("init", "--bare", "--template=", f"--initial-branch={DEFAULT_BRANCH}", environment=formats)
        _append(path / "config", _CONFIG)
        self.signed = set()
        """The commits whose signatures count as verified."""
        self._forked = set()
        self._sources = set()
        # A clock of its own makes SHAs repeat from run to run, yet never within a run.
        self.clock = itertools.count(1_767_225_600)
        # These take SHAs, so their answers never change.
        self.merge_base = functools.cache(self._merge_base)
        self.commits = functools.cache(self._commits)
        self.changes = functools.cache(functools.partial(diff.changes, path))

    def tip(self, branch):
        # Refs are never packed here, so noticing that a branch has moved costs no process.
        file = self.path / self._ref(branch)
        return file.read_text().strip() if file.is_file() else None

    def refs(self):
        lines = self._git("for-each-ref", "--format=%(refname) %(objectname)").splitlines()
        return dict(line.split() for line in lines if not line.startswith("refs/forks/"))

    def files(self, ref):
        blobs = [entry for entry in objects.entries(self.path, ref, "-r") if entry.type == "blob"]
        contents = objects.read(self.path, [entry.sha for entry in blobs])
        return {entry.path: content for entry, content in zip(blobs, contents, strict=True)}

    def tick(self):
        return next(self.clock)

    def resolve(self, name):
        return self.tip(name) or self._git("rev-parse", "--verify", f"{name}^{{commit}}")

    def point(self, ref, sha):
        self._git("update-ref", *([ref, sha] if sha else ["-d", ref]))

    def move_to_fork(self, branch):
        """Hides the branch from clients, which then reach its commits only through a pull's refs."""
        sha = self.tip(branch)
        self.point(self._ref(branch), None)
        self._forked.add(branch)
        self.point(self._ref(branch), sha)

    def commit(self, branch, files, message, start):
        parent = self.resolve(start) if start else self.tip(branch) or self.tip(DEFAULT_BRANCH)
        header = f"commit {self._ref(branch)}\ncommitter {_NAME} <{_EMAIL}> {next(self.clock)} +0000\n"
        stream = [header.encode(), _data(message), f"from {parent}\n".encode() if parent else b""]
        # Deletions go first, so that a file and a directory can trade places in one commit.
        stream += [b"D %s\n" % _quoted(path) for path, content in files.items() if content is None]
        for path, content in files.items():
            if isinstance(content, Symlink):
                stream += [b"M 120000 inline %s\n" % _quoted(path), _data(content.target)]
            elif content is not None:
                stream += [b"M 100644 inline %s\n" % _quoted(path), _data(content)]
        self._git("fast-import", "--quiet", "--force", stdin=b"".join(stream))
        return self.tip(branch)

    def merge(self, branch, other):
        sha = self.merge_commit(self.resolve(branch), self.resolve(other), f"Merge {other} into {branch}")
        if sha is None:
            raise ValueError(f"{other} does not merge cleanly into {branch}")
        self.point(self._ref(branch), sha)
        return sha

    def merge_commit(self, first, second, message):
        """Returns a new commit that no ref points at, or None if the two do not merge cleanly."""
        merged = git.run(self.path, "merge-tree", "--write-tree", first, second)
        if merged.returncode == 129:
            raise RuntimeError("The GitHub stand-in needs git 2.38 or later, for merge-tree --write-tree.")
        if merged.returncode:
            return None
        identity = {"NAME": _NAME, "EMAIL": _EMAIL, "DATE": f"{next(self.clock)} +0000"}
        signed = {f"GIT_{role}_{key}": identity[key] for role in ("AUTHOR", "COMMITTER") for key in identity}
        tree = merged.stdout.decode().strip()
        return self._git("commit-tree", tree, "-p", first, "-p", second, "-m", message, environment=signed)

    def import_commit(self, source, sha, branch):
        source = Path(source).resolve()
        if source not in self._sources:
            home = source / git.text(source, "rev-parse", "--git-common-dir")
            _append(self.path / "objects/info/alternates", f"{home / 'objects'}\n")
            if (home / "shallow").exists():
                _append(self.path / "shallow", (home / "shallow").read_text())
            self._sources.add(source)
        self.point(self._ref(branch), sha)
        return self.tip(branch)

    def _merge_base(self, base, head):
        return git.run(self.path, "merge-base", base, head).stdout.decode().strip() or None

    def _commits(self, base, head):
        return self._git("rev-list", "--reverse", f"{base}..{head}").split()

    def _ref(self, branch):
        return f"refs/forks/{branch}" if branch in self._forked else f"refs/heads/{branch}"

    def _git(self, *arguments, **options):
        return git.text(self.path, *arguments, **options)


def _append(path, text):
    with path.open("a") as file:
        file.write(text)


def _data(content):
    raw = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s\n" % (len(raw), raw)


def _quoted(path):
    return b'"%s"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
