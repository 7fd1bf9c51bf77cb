"""Serves the repository to git clients as GitHub serves a private one."""

import functools
import re

from . import git, pushes, tokens
from .messages import Reply

PATH = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")

_NEEDS = {"git-upload-pack": "contents=read", "git-receive-pack": "contents=write"}
_CAPABILITIES = {}


def answer(hub, request):
    repository, endpoint = PATH.fullmatch(request.path).groups()
    headers = request.headers.get_all("Authorization", [])
    if len(headers) > 1:
        return _refusal(400, 'Duplicate header: "Authorization"')
    grant = tokens.grant_of(hub, tokens.from_basic_header(headers[0])) if headers else None
    if grant is None:
        return _refusal(401, "Invalid username or token.", {"www-authenticate": 'Basic realm="GitHub"'})
    if repository.lower() != hub.repository.lower() or not grant.reaches(repository):
        return _refusal(404, "Repository not found.")
    service = request.query.get("service") if endpoint == "info/refs" else endpoint
    if service not in _NEEDS:
        return _refusal(403, "Please upgrade your git client.")
    if not grant.allows(_NEEDS[service]):
        return _refusal(403, f"Permission to {hub.repository}.git denied to {grant.login}.")
    protocol = request.headers.get("Git-Protocol", "")
    if endpoint == "info/refs":
        return _advertisement(hub.bare, service, protocol)
    backend = functools.partial(_backend, hub.bare, service, protocol)
    if endpoint == "git-receive-pack":
        return pushes.receive(hub, grant, request.content, backend)
    return backend(request.content)


def _backend(bare, service, protocol, content):
    # The exit status goes unchecked: git also fails when a client asks for a missing object.
    done = git.run(
        bare, service[4:], "--stateless-rpc", ".", stdin=content, environment={"GIT_PROTOCOL": protocol}
    )
    return Reply(done.stdout, headers={"content-type": f"application/x-{service}-result"})


def _advertisement(bare, service, protocol):
    arguments = [bare, service[4:], "--stateless-rpc", "--advertise-refs", "."]
    list_them = functools.partial(git.output, *arguments, environment={"GIT_PROTOCOL": protocol})
    if (service, protocol) == ("git-upload-pack", "version=2"):
        # It names only capabilities, which all of our repositories share.
        body = _CAPABILITIES[protocol] = _CAPABILITIES.get(protocol) or list_them()
    else:
        title = f"# service={service}\n".encode()
        body = b"%04x%s0000%s" % (len(title) + 4, title, list_them())
    return Reply(body, headers={"content-type": f"application/x-{service}-advertisement"})


def _refusal(status, message, headers=None):
    return Reply(f"{message}\n".encode(), status, {"content-type": "text/plain", **(headers or {})})
