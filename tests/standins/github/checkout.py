"""Prepares a working copy the way actions/checkout does."""

from pathlib import Path

from . import git, tokens
from .repository import DEFAULT_BRANCH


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
    credential = f"http.{hub.server_url}/.extraheader"
    fetch = ["fetch", "--no-tags", "--no-recurse-submodules", "--depth=1"]
    fetch += [f"--filter={filter}"] if filter else []
    for command in (
        ["init"],
        ["remote", "add", "origin", hub.clone_url],
        ["config", "gc.auto", "0"],
        ["config", credential, f"AUTHORIZATION: {tokens.basic_header(token)}"],
        [*fetch, "origin", f"+refs/{source}:refs/remotes/{local}"],
        ["checkout", "--force", *(["--detach"] if pull else ["-B", DEFAULT_BRANCH]), f"refs/remotes/{local}"],
    ):
        git.output(destination, *command)
    if not persist_credentials:
        git.output(destination, "config", "--unset-all", credential)
    return destination
