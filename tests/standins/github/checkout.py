"""Prepares a working copy the way actions/checkout does."""

from pathlib import Path

from . import git, tokens
from .repository import DEFAULT_BRANCH

_CONFIG = """\
[remote "origin"]
\turl = {url}
\tfetch = +refs/heads/*:refs/remotes/origin/*
[gc]
\tauto = 0
"""


def checkout(hub, pull, destination, token, persist_credentials, filter):
    """Of the pull's merge ref, or without a pull of the default branch."""
    if pull is None:
        source, local = f"heads/{DEFAULT_BRANCH}", f"origin/{DEFAULT_BRANCH}"
    elif pull.merge_sha is None:
        raise ValueError(f"Pull {pull.number} has a conflict, so GitHub would start no pull_request run.")
    else:
        source = local = f"pull/{pull.number}/merge"
    destination = Path(destination)
    destination.mkdir(parents=True, exist_ok=True)
    header = f"AUTHORIZATION: {tokens.basic_header(token)}"
    fetch = ["fetch", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--depth=1"]
    fetch += [f"--filter={filter}"] if filter else []
    git.output(destination, "init")
    with (destination / ".git/config").open("a") as config:
        config.write(_CONFIG.format(url=hub.clone_url))
        if persist_credentials:
            config.write(f'[http "{hub.server_url}/"]\n\textraheader = {header}\n')
    once = [] if persist_credentials else ["-c", f"http.{hub.server_url}/.extraheader={header}"]
    git.output(destination, *once, *fetch, "origin", f"+refs/{source}:refs/remotes/{local}")
    how = ["--detach"] if pull else ["-B", DEFAULT_BRANCH]
    git.output(destination, *once, "checkout", "--force", *how, f"refs/remotes/{local}")
    return destination
