"""Judges a push before git stores it. A hook could refuse one too, but not in GitHub's words."""

import tempfile
from urllib.parse import quote

from . import git
from .messages import Reply
from .rulesets import Update, forbidden_workflow
from .tokens import is_bot

_FLUSH = b"0000"
_BAND_SIZE = 65_000


def receive(hub, grant, content, backend):
    lines, pack = _split(content)
    shallows = [line for line in lines if line.startswith(b"shallow ")]
    commands = [line.partition(b"\0")[0].decode().split() for line in lines if line not in shallows]
    if not commands:
        return backend(content)
    capabilities = lines[len(shallows)].partition(b"\0")[2].split()
    refused, remarks = _judge(hub, grant, commands, pack)
    if not refused:
        return backend(content)
    if b"atomic" in capabilities:
        refused = {ref: "atomic transaction failed" for _, _, ref in commands} | refused
    report = [b"unpack ok\n"]
    if accepted := [" ".join(command).encode() for command in commands if command[2] not in refused]:
        accepted[0] += b"\0report-status"
        report = _split(backend(_join(shallows + accepted) + pack).body)[0]
    body = _join(report + [f"ng {ref} {reason}\n".encode() for ref, reason in refused.items()])
    if b"side-band-64k" in capabilities:
        parts = [b"\1" + body[start : start + _BAND_SIZE] for start in range(0, len(body), _BAND_SIZE)]
        body = _join([f"\2{remark}\n".encode() for remark in remarks] + parts)
    return Reply(body, headers={"content-type": "application/x-git-receive-pack-result"})


def _judge(hub, grant, commands, pack):
    """Returns the reason for each ref that is refused, and the lines that git shows after "remote:"."""
    refused, remarks = {}, []
    with tempfile.TemporaryDirectory(dir=hub.bare) as quarantine:
        environment = {
            "GIT_OBJECT_DIRECTORY": quarantine,
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(hub.bare / "objects"),
        }
        if pack:
            git.output(hub.bare, "unpack-objects", "-q", stdin=pack, environment=environment)
        for *shas, ref in commands:
            old, new = (sha if sha.strip("0") else None for sha in shas)
            if path := forbidden_workflow(hub, grant, old, new, environment):
                refused[ref] = _workflow_refusal(grant, path)
            elif violations := Update(hub, ref, old, new, environment).violations():
                refused[ref] = "push declined due to repository rule violations"
                page = f"{hub.server_url}/{hub.repository}/rules?ref={quote(ref, safe='')}"
                remarks += [f"error: GH013: Repository rule violations found for {ref}."]
                remarks += [f"Review all repository rules at {page}", ""]
                remarks += [f"- {violation}\n" for violation in violations]
    return refused, remarks


def _workflow_refusal(grant, path):
    who, lack = ("a Personal Access Token", "`workflow` scope")
    if is_bot(grant.login):
        who, lack = ("a GitHub App", "`workflows` permission")
    return f"refusing to allow {who} to create or update workflow `{path}` without {lack}"


def _split(content):
    """Returns the pkt-lines before the first flush, and what follows it."""
    lines, at = [], 0
    while size := int(content[at : at + 4], 16):
        lines.append(content[at + 4 : at + size])
        at += size
    return lines, content[at + 4 :]


def _join(lines):
    return b"".join(b"%04x%s" % (len(line) + 4, line) for line in lines) + _FLUSH
