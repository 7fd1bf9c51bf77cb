"""Runs git out of reach of the machine's configuration and of whatever a test puts in the environment."""

import os
import shutil
import subprocess

EXECUTABLE = shutil.which("git") or "git"
ENVIRONMENT = {
    "PATH": os.environ.get("PATH", os.defpath),
    "LC_ALL": "C",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
}


def run(directory, *arguments, stdin=b"", environment=None):
    return subprocess.run(
        [EXECUTABLE, *arguments],
        cwd=directory,
        input=stdin,
        env=ENVIRONMENT | (environment or {}),
        capture_output=True,
    )


def output(directory, *arguments, **options):
    done = run(directory, *arguments, **options)
    if done.returncode:
        raise RuntimeError(
            f"git {arguments[0]} failed in {directory}: {done.stderr.decode(errors='replace')}"
        )
    return done.stdout


def text(directory, *arguments, **options):
    return os.fsdecode(output(directory, *arguments, **options)).strip()
