"""Prepares a working copy the way actions/checkout does on a pull_request event."""

from pathlib import Path

from . import git, tokens


def checkout(hub, pull, destination, token, persist_credentials, filter):
    if pull.merge_sha is None:
        raise ValueError(f"Pull {pull.number} has a conflict, so GitHub would start no pull_request run.")
    destination = Path(destination)
    destination.mkdir(parents=True, exist_ok=True)
    credential = f"http.{hub.server_url}/.extraheader"
    merge = f"pull/{pull.number}/merge"
    fetch = ["fetch", "--no-tags", "--no-recurse-submodules", "--depth=1"]
    fetch += [f"--filter={filter}"] if filter else []
    for command in (
        ["init"],
        ["remote", "add", "origin", hub.clone_url],
        ["config", "gc.auto", "0"],
        ["config", credential, f"AUTHORIZATION: {tokens.basic_header(token)}"],
        [*fetch, "origin", f"+refs/{merge}:refs/remotes/{merge}"],
        ["checkout", "--force", "--detach", f"refs/remotes/{merge}"],
    ):
        git.output(destination, *command)
    if not persist_credentials:
        git.output(destination, "config", "--unset-all", credential)
    return destination
