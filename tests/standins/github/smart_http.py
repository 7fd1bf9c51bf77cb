"""Serves the repository to git clients as GitHub serves a private one."""

import functools
import re
from urllib.parse import urlencode

from . import git, pushes, tokens
from .messages import Reply

PATH = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")

_NEEDS = {"git-upload-pack": "contents=read", "git-receive-pack": "contents=write"}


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
    backend = functools.partial(_backend, hub.bare, endpoint, request, grant.login)
    if endpoint == "git-receive-pack":
        return pushes.receive(hub, grant, request.content, backend)
    return backend(request.content)


def _backend(bare, endpoint, request, login, content):
    variables = {
        "GIT_PROJECT_ROOT": str(bare),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        "PATH_INFO": f"/{endpoint}",
        "QUERY_STRING": urlencode(request.query),
        "REQUEST_METHOD": request.method,
        "REMOTE_USER": login,
        "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        "CONTENT_LENGTH": str(len(content)),
    }
    # The exit status goes unchecked: the backend also fails when a client asks for a missing object.
    done = git.run(bare, "http-backend", stdin=content, environment=variables)
    head, separator, body = done.stdout.partition(b"\r\n\r\n")
    if not separator:
        raise RuntimeError(f"git http-backend gave no reply: {done.stderr.decode(errors='replace')}")
    headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
    return Reply(body, int(headers.pop("Status", "200")[:3]), headers)


def _refusal(status, message, headers=None):
    return Reply(f"{message}\n".encode(), status, {"content-type": "text/plain", **(headers or {})})
