"""The REST endpoints for git's objects and refs, and for the rules that guard them."""

import base64
import os
import re
import tempfile
import zlib
from datetime import datetime

from . import git, objects, payloads
from .messages import Refusal, Reply
from .rulesets import Update, forbidden_workflow
from .tokens import is_bot

_KINDS = {"100644": "blob", "100755": "blob", "120000": "blob", "040000": "tree", "160000": "commit"}
_SIGNATURE = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n c3RhbmQtaW4=\n -----END PGP SIGNATURE-----"


def create_blob(call):
    content, encoding = call.body["content"], call.body.get("encoding", "utf-8")
    try:
        raw = {"utf-8": str.encode, "base64": base64.b64decode}[encoding](content)
    except (KeyError, ValueError):
        raise Refusal(422, "encoding must be utf-8 or base64, and fit the content") from None
    sha = objects.write(call.hub.bare, "blob", raw)
    return Reply({"sha": sha, "url": f"{call.hub.url}{call.request.path}/{sha}"}, 201)


def create_tree(call):
    bare, base = call.hub.bare, call.body.get("base_tree")
    if not call.body["tree"]:
        raise Refusal(422, "Invalid tree info")
    if base is not None and not _is(bare, base, "tree", "commit"):
        raise Refusal(422, "base_tree is not a valid tree oid")
    present = {entry.path for entry in objects.entries(bare, base, "-r")} if base else set()
    lines = b"".join(_index_line(bare, entry, present) for entry in call.body["tree"])
    with tempfile.TemporaryDirectory(dir=bare) as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        git.output(bare, "read-tree", base or "--empty", environment=index)
        git.output(bare, "update-index", "-z", "--index-info", stdin=lines, environment=index)
        sha = git.text(bare, "write-tree", environment=index)
    _check_workflows(call, base, sha)
    return Reply(
        {"sha": sha, "truncated": False, "tree": [e._asdict() for e in objects.entries(bare, sha)]}, 201
    )


def create_commit(call):
    hub, body, parents = call.hub, call.body, call.body.get("parents", [])
    if not _is(hub.bare, body["tree"], "tree"):
        raise Refusal(422, "Tree SHA does not exist")
    if not all(_is(hub.bare, parent, "commit") for parent in parents):
        raise Refusal(422, "Parent SHA does not exist or is not a commit object")
    signed = is_bot(call.login) and not body.keys() & {"author", "committer", "signature"}
    own = {
        "name": call.login,
        "email": f"{zlib.crc32(call.login.encode())}+{call.login}@users.noreply.github.com",
    }
    author = body.get("author", own)
    committer = (
        {"name": "GitHub", "email": "noreply@github.com"} if signed else author | body.get("committer", {})
    )
    tick = hub.store.tick()
    headers = [f"tree {body['tree']}", *(f"parent {parent}" for parent in parents)]
    for role, person in (("author", author), ("committer", committer)):
        seconds = int(datetime.fromisoformat(person["date"]).timestamp()) if "date" in person else tick
        headers.append(f"{role} {person['name']} <{person['email']}> {seconds} +0000")
    headers += [_SIGNATURE] if signed else []
    sha = objects.write(hub.bare, "commit", "\n".join([*headers, "", body["message"]]).encode())
    if signed:
        hub.store.signed.add(sha)
    return Reply(payloads.git_commit(hub, _commit(call, sha)), 201)


def get_git_commit(call):
    if not _is(call.hub.bare, call.parameters["commit_sha"], "commit"):
        raise Refusal(404, "Not Found")
    return payloads.git_commit(call.hub, _commit(call, call.parameters["commit_sha"]))


def get_commit(call):
    name = call.parameters["ref"]
    if objects.kinds(call.hub.bare, [name]) != ["commit"]:
        raise Refusal(422, f"No commit found for SHA: {name}")
    return payloads.commit(call.hub, _commit(call, name))


def list_matching_refs(call):
    start, refs = f"refs/{call.parameters['ref']}", call.hub.store.refs()
    return [payloads.git_ref(call.hub, ref, sha) for ref, sha in refs.items() if ref.startswith(start)]


def get_ref(call):
    ref = f"refs/{call.parameters['ref']}"
    if not (sha := call.hub.store.refs().get(ref)):
        raise Refusal(404, "Not Found")
    return payloads.git_ref(call.hub, ref, sha)


def create_ref(call):
    ref, refs = call.body["ref"], call.hub.store.refs()
    if not re.fullmatch(r"refs/[^/]+/.+", ref) or git.run(call.hub.bare, "check-ref-format", ref).returncode:
        raise Refusal(422, f"{ref} is not a valid ref name.")
    if ref in refs:
        raise Refusal(422, "Reference already exists")
    if any(other.startswith(f"{ref}/") or ref.startswith(f"{other}/") for other in refs):
        raise Refusal(422, "Reference update failed")
    _move(call, ref, None, call.body["sha"])
    return Reply(payloads.git_ref(call.hub, ref, call.body["sha"]), 201)


def update_ref(call):
    ref, old = _existing(call)
    _move(call, ref, old, call.body["sha"])
    return payloads.git_ref(call.hub, ref, call.body["sha"])


def delete_ref(call):
    _move(call, *_existing(call), None)
    return Reply(status=204)


def list_rules(call):
    _check_plan(call)
    source = {"ruleset_source_type": "Repository", "ruleset_source": call.hub.repository}
    return call.page(
        [rule for rule in call.hub.rules if rule.covers(call.parameters["branch"])],
        lambda rule: (
            {"type": rule.type, "ruleset_id": rule.ruleset, **source}
            | ({"parameters": rule.parameters} if rule.parameters else {})
        ),
    )


def get_ruleset(call):
    _check_plan(call)
    for rule in call.hub.rules:
        if rule.ruleset == call.parameters["ruleset_id"]:
            return {
                "id": rule.ruleset,
                "name": rule.type,
                "source": call.hub.repository,
                "enforcement": "active",
                "current_user_can_bypass": "always" if rule.bypass else "never",
            }
    raise Refusal(404, "Not Found")


def _check_plan(call):
    if not call.hub.rulesets_supported:
        raise Refusal(403, "Upgrade to GitHub Pro or make this repository public to enable this feature.")


def _is(bare, sha, *kinds):
    return bool(re.fullmatch(r"[0-9a-f]{40}", sha)) and objects.kinds(bare, [sha])[0] in kinds


def _commit(call, name):
    return objects.log(call.hub.bare, "-1", name)[0]


def _index_line(bare, entry, present):
    path, mode = entry.get("path", ""), entry.get("mode")
    if mode == "040000":
        raise NotImplementedError("The stand-in takes only files in a tree's entries.")
    if {"", ".", "..", ".git"} & set(path.split("/")):
        raise Refusal(422, "tree.path contains a malformed path component")
    if mode is None or entry.get("type", _KINDS[mode]) != _KINDS[mode]:
        raise Refusal(422, "Must supply a valid tree.mode")
    if ("sha" in entry) == ("content" in entry):
        raise Refusal(
            422, "Must supply either tree.sha or tree.content. Request will be rejected if both are present"
        )
    if "content" in entry:
        sha = objects.write(bare, "blob", entry["content"].encode())
    elif (sha := entry["sha"]) is None:
        if path not in present:
            raise Refusal(422, "GitRPC::BadObjectState")
        mode, sha = "0", "0" * 40
    elif mode != "160000" and not _is(bare, sha, "blob"):
        raise Refusal(422, f"tree.sha {sha} is not a valid blob")
    return os.fsencode(f"{mode} {sha}\t{path}\0")


def _check_workflows(call, old, new):
    if forbidden_workflow(call.hub, call.grant, old, new):
        call.require("contents=write,workflows=write")


def _existing(call):
    ref = f"refs/{call.parameters['ref']}"
    if not (sha := call.hub.store.refs().get(ref)):
        raise Refusal(422, "Reference does not exist")
    return ref, sha


def _move(call, ref, old, new):
    if ref.startswith("refs/pull/"):
        raise Refusal(422, "refs/pull/* is read-only.")
    if new is not None and not _is(call.hub.bare, new, "commit"):
        raise Refusal(422, "Object does not exist")
    update = Update(call.hub, ref, old, new)
    if old and new and not call.body.get("force") and not update.is_fast_forward():
        raise Refusal(422, "Update is not a fast forward")
    _check_workflows(call, old, new)
    if old != new and (violations := update.violations()):
        raise Refusal(422, "\n\n".join(["Repository rule violations found", *violations, ""]))
    call.hub.store.point(ref, new)


_REPOSITORY = "/repos/{owner}/{repo}"
_GIT = _REPOSITORY + "/git"

ENDPOINTS = [
    ("POST", _GIT + "/blobs", create_blob, "contents=write"),
    ("POST", _GIT + "/trees", create_tree, "contents=write"),
    ("POST", _GIT + "/commits", create_commit, "contents=write"),
    ("GET", _GIT + "/commits/{commit_sha}", get_git_commit, "contents=read"),
    ("GET", _REPOSITORY + "/commits/{ref}", get_commit, "contents=read"),
    ("GET", _GIT + "/matching-refs/{ref}", list_matching_refs, "contents=read"),
    ("GET", _GIT + "/ref/{ref}", get_ref, "contents=read"),
    ("POST", _GIT + "/refs", create_ref, "contents=write"),
    ("PATCH", _GIT + "/refs/{ref}", update_ref, "contents=write"),
    ("DELETE", _GIT + "/refs/{ref}", delete_ref, "contents=write"),
    ("GET", _REPOSITORY + "/rules/branches/{branch}", list_rules, None),
    ("GET", _REPOSITORY + "/rulesets/{ruleset_id}", get_ruleset, None),
]
