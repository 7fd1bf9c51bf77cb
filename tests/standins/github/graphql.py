"""The part of GitHub's GraphQL schema that the bot uses."""

from functools import partial

from . import reviews
from .messages import Refusal, Reply
from .selections import QueryError, execute
from .tokens import is_bot

PAGE_LIMIT = 100


def answer(hub, request, grant):
    if not isinstance(request.body, dict):
        raise Refusal(400, "Problems parsing JSON")
    roots = _Schema(hub, grant).roots()
    return Reply(execute(str(request.body.get("query")), request.body.get("variables") or {}, roots))


class _Schema:
    def __init__(self, hub, grant):
        self._hub = hub
        self._grant = grant

    def roots(self):
        # The viewer is a User even for an App, so its login keeps the suffix.
        viewer = _object("User", login=self._grant.login)
        return {
            "query": _object("Query", viewer=viewer, repository=self._repository, node=self._node),
            "mutation": _object(
                "Mutation",
                markPullRequestReadyForReview=partial(self._set_draft, False),
                resolveReviewThread=partial(self._set_resolved, True),
                unresolveReviewThread=partial(self._set_resolved, False),
                convertPullRequestToDraft=partial(self._set_draft, True),
            ),
        }

    def _repository(self, owner, name):
        if f"{owner}/{name}".lower() != self._hub.repository.lower():
            raise _absent(f"a Repository with the name '{owner}/{name}'")
        return _object(
            "Repository",
            pullRequest=lambda number: self._issue(self._hub.pulls.get(number), number),
            issueOrPullRequest=lambda number: self._issue(self._hub.numbered(number), number),
        )

    def _issue(self, issue, number):
        if issue is None:
            raise _absent(f"an issue or pull request with the number of {number}")
        self._require(f"{issue.permission}=read")
        fields = {
            "__interfaces": ["Comment"],
            "lastEditedAt": issue.edited_at,
            "editor": _actor(issue.editor),
        }
        if number in self._hub.issues:
            return _object("Issue", **fields)
        return _object("PullRequest", **fields, reviewThreads=_connection(lambda: self._threads(issue)))

    def _threads(self, pull):
        found = []
        for number, thread in reviews.threads(pull).items():
            comments = [
                _object(
                    "PullRequestReviewComment",
                    author=_actor(review.login),
                    body=comment.posted["body"],
                    fullDatabaseId=str(comment.id),
                    url=f"{self._hub.server_url}/{self._hub.repository}/pull/{pull.number}#discussion_r{comment.id}",
                    reactions=partial(_reactions, pull.reactions.get(comment.id, [])),
                    state="PENDING" if review.state == "PENDING" else "SUBMITTED",
                )
                for review, comment in thread
                if review.visible_to(self._grant.login)
            ]
            place = reviews.anchor_at_head(pull, *thread[0])
            fields = {
                "id": f"PRRT_{number}",
                "isResolved": number in pull.resolved,
                "resolvedBy": _object("User", login=pull.resolvers.get(number, "octocat"))
                if number in pull.resolved
                else None,
                "path": thread[0][1].anchor.change.path,
                "line": place.line if place else None,
                "comments": _connection(comments.copy),
            }
            found += [_object("PullRequestReviewThread", **fields)] if comments else []
        return found

    def _node(self, id):
        self._require("pull_requests=read")
        for pull in self._hub.pulls.values():
            for thread in self._threads(pull):
                if thread["id"] == id:
                    return thread
        raise _absent(f"a node with the global id of '{id}'")

    def _set_draft(self, draft, input):
        named = input.get("pullRequestId")
        pull = next((each for each in self._hub.pulls.values() if each.node_id == named), None)
        if pull is None:
            raise _absent(f"a node with the global id of '{named}'")
        # Neither mutation works with pull_requests=write alone.
        self._require("pull_requests=write,contents=write")
        if pull.state != "open":
            raise QueryError("The pull request is closed.", "UNPROCESSABLE")
        if draft and not self._hub.drafts_supported:
            raise QueryError("Draft pull requests are not supported in this repository.", "UNPROCESSABLE")
        pull.draft = draft
        return _object("Payload", clientMutationId=None)

    def _set_resolved(self, resolved, input):
        number = int(self._node(input.get("threadId"))["id"].removeprefix("PRRT_"))
        self._require("pull_requests=write,contents=write")
        pull = next(each for each in self._hub.pulls.values() if number in reviews.threads(each))
        (pull.resolved.add if resolved else pull.resolved.discard)(number)
        pull.resolvers[number] = self._grant.login
        return _object("Payload", clientMutationId=None)

    def _require(self, needs):
        if not self._grant.allows(needs):
            raise QueryError("Resource not accessible by integration", "FORBIDDEN")


def _object(kind, **fields):
    return {"__typename": kind, **fields}


def _actor(login):
    """Unlike REST, GraphQL gives an App's login without its suffix."""
    return login and _object("Bot" if is_bot(login) else "User", login=login.removesuffix("[bot]"))


def _reactions(given, content, first=None):
    nodes = [
        _object("Reaction", user=_object("User", login=login)) for login, kind in given if kind == content
    ]
    return _connection(nodes.copy)(first)


def _connection(load):
    def page(first=None, after=None):
        if first is None or first > PAGE_LIMIT:
            raise QueryError(f"A connection needs a `first` of at most {PAGE_LIMIT}.", "EXCESSIVE_PAGINATION")
        nodes, start = load(), int(after.removeprefix("cursor:")) if after else 0
        end = min(start + first, len(nodes))
        cursor = f"cursor:{end}" if end > start else None
        information = _object("PageInfo", hasNextPage=end < len(nodes), endCursor=cursor)
        return _object("Connection", nodes=nodes[start:end], pageInfo=information)

    return page


def _absent(what):
    return QueryError(f"Could not resolve to {what}.", "NOT_FOUND")
