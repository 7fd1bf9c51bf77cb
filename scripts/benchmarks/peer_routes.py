"""The parts of GitHub's API that PR-Agent uses and the bot does not, with the fields that it reads."""

import base64
from functools import cache

from tests.standins.github import Refusal, Reply, git, payloads
from tests.standins.github.pulls import now

_REPOSITORY = "/repos/{owner}/{repo}"
_ISSUE = _REPOSITORY + "/issues/{issue_number}"
_COMMENT = _REPOSITORY + "/issues/comments/{comment_id}"


class PeerRoutes:
    def __init__(self, hub):
        self._hub = hub
        self._url = f"{hub.url}/repos/{hub.repository}"
        # Answers that cost a git process are kept, so that the stand-in adds nothing to PR-Agent's time.
        self._git = cache(lambda *arguments: git.run(hub.bare, *arguments))
        self.comments = {}
        """Those that exist, by id."""
        for route in (
            ("GET", _REPOSITORY + "/languages", lambda call: {"Python": 1}),
            ("GET", _REPOSITORY + "/branches/{branch}", self._branch),
            ("GET", _REPOSITORY + "/contents/{path}", self._contents),
            ("GET", _REPOSITORY + "/commits/{ref}", lambda call: self._commit(call.parameters["ref"])),
            ("GET", _REPOSITORY + "/compare/{basehead}", self._compare),
            ("GET", _REPOSITORY + "/pulls/{pull_number}/commits", self._commits),
            ("GET", _ISSUE + "/labels", lambda call: []),
            ("PUT", _ISSUE + "/labels", lambda call: []),
            ("GET", _ISSUE + "/comments", lambda call: call.page(list(self.comments.values()))),
            ("POST", _ISSUE + "/comments", self._add_comment),
            ("PATCH", _COMMENT, self._edit_comment),
            ("DELETE", _COMMENT, self._delete_comment),
        ):
            hub.route(*route)

    def _branch(self, call):
        name = call.parameters["branch"]
        return {"name": name, "commit": self._commit(name)}

    def _contents(self, call):
        path = call.parameters["path"]
        blob = self._git("cat-file", "blob", f"{call.parameters.get('ref', 'HEAD')}:{path}")
        if blob.returncode:
            raise Refusal(404, "Not Found")
        content = base64.b64encode(blob.stdout).decode()
        return {"type": "file", "path": path, "encoding": "base64", "content": content}

    def _commit(self, ref):
        sha, _, message = self._git("log", "-1", "--format=%H %B", ref, "--").stdout.decode().partition(" ")
        author = {"name": "octocat", "email": "octocat@example.com", "date": now()}
        return {
            "sha": sha,
            "url": f"{self._url}/commits/{sha}",
            "html_url": f"{self._hub.server_url}/{self._hub.repository}/commit/{sha}",
            "commit": {"message": message.strip(), "author": author, "committer": author},
        }

    def _commits(self, call):
        return call.page(call.pull.commits, self._commit)

    def _compare(self, call):
        base = self._git("merge-base", *call.parameters["basehead"].split("...")).stdout.decode().strip()
        return {"merge_base_commit": self._commit(base)}

    def _add_comment(self, call):
        number = next(self._hub.ids)
        self.comments[number] = {
            "id": number,
            "url": f"{self._url}/issues/comments/{number}",
            "html_url": f"{self._hub.server_url}/{self._hub.repository}/pull/{call.pull.number}#{number}",
            "user": payloads.user(self._hub, call.login),
            "body": call.body["body"],
            **dict.fromkeys(["created_at", "updated_at"], now()),
        }
        return Reply(self.comments[number], 201)

    def _edit_comment(self, call):
        comment = self.comments[call.parameters["comment_id"]]
        comment["body"] = call.body["body"]
        return comment

    def _delete_comment(self, call):
        del self.comments[call.parameters["comment_id"]]
        return Reply(status=204)
