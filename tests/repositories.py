"""Real git repositories for tests that need no GitHub."""

import os
import subprocess

ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}


def git(directory, *arguments):
    identity = ["-c", "user.name=octocat", "-c", "user.email=octocat@example.invalid"]
    ran = subprocess.run(
        ["git", *identity, *arguments], cwd=directory, env=ENVIRONMENT, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.strip()


def commit(directory, files, message="Change"):
    """Creates the repository if need be. A file given as None is deleted."""
    if not (directory / ".git").exists():
        directory.mkdir(parents=True, exist_ok=True)
        git(directory, "init", "--initial-branch=main")
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    git(directory, "add", "--all")
    git(directory, "commit", "--allow-empty", "--message", message)
    return git(directory, "rev-parse", "HEAD")
