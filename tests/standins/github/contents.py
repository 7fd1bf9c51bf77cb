"""The REST endpoint that gives one file of the default branch."""

from base64 import encodebytes
from hashlib import sha1

from .messages import Refusal
from .repository import DEFAULT_BRANCH


def get_contents(call):
    hub, path = call.hub, call.parameters["path"]
    content = hub.store.files(DEFAULT_BRANCH).get(path) if hub.store.tip(DEFAULT_BRANCH) else None
    if content is None:
        raise Refusal(404, "Not Found")
    url = f"{hub.url}/repos/{hub.repository}/contents/{path}"
    return {
        "type": "file",
        "encoding": "base64",
        "content": encodebytes(content).decode(),
        "size": len(content),
        "name": path.rpartition("/")[2],
        "path": path,
        "sha": sha1(b"blob %d\0%s" % (len(content), content)).hexdigest(),
        **dict.fromkeys(["url", "git_url", "html_url", "download_url"], url),
        "_links": dict.fromkeys(["self", "git", "html"], url),
    }


ENDPOINT = ("GET", "/repos/{owner}/{repo}/contents/{path}", get_contents, "contents=read")
