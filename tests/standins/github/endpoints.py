"""The REST endpoints that every stand-in serves. `GitHubStandIn.route` adds others."""

from . import payloads, reviews
from .messages import Refusal, Reply
from .tokens import is_bot

FILE_LIMIT = 3_000


def get_user(call):
    if is_bot(call.login):
        raise Refusal(403, "Resource not accessible by integration")
    return payloads.profile(call.hub, call.login)


def get_repository(call):
    return payloads.repository(call.hub)


def get_pull(call):
    return payloads.pull(call.hub, call.pull)


def list_files(call):
    changes = list(call.pull.changes().values())[:FILE_LIMIT]
    return call.page(changes, lambda change: payloads.file(call.hub, call.pull, change))


def list_reviews(call):
    return call.page(_visible_reviews(call), lambda review: payloads.review(call.hub, call.pull, review))


def get_review(call):
    return payloads.review(call.hub, call.pull, _named_review(call))


def create_review(call):
    return payloads.review(
        call.hub, call.pull, reviews.submit(call.pull, call.login, call.body, call.hub.ids)
    )


def list_comments_of_review(call):
    review = _named_review(call)
    return call.page(review.comments, lambda each: payloads.legacy_comment(call.hub, call.pull, review, each))


def list_comments_of_pull(call):
    since = call.parameters.get("since", "")
    submitted = [each for each in call.pull.reviews if each.state != "PENDING" and each.created_at >= since]
    found = [(review, comment) for review in submitted for comment in review.comments]
    if "sort" in call.parameters and call.parameters.get("direction") == "desc":
        found.reverse()
    return call.page(found, lambda pair: payloads.comment(call.hub, call.pull, *pair))


def request_reviewers(call):
    pull, logins = call.pull, call.body.get("reviewers", [])
    if not call.body:
        raise Refusal(422, 'Invalid request.\n\n"reviewers" or "team_reviewers" wasn\'t supplied.')
    if pull.author in logins:
        raise Refusal(422, "Review cannot be requested from pull request author.")
    pull.requested_reviewers = list(dict.fromkeys(pull.requested_reviewers + logins))
    return Reply(payloads.simple_pull(call.hub, pull), 201)


def _visible_reviews(call):
    return [review for review in call.pull.reviews if review.visible_to(call.login)]


def _named_review(call):
    for review in _visible_reviews(call):
        if review.id == call.parameters["review_id"]:
            return review
    raise Refusal(404, "Not Found")


_PULL = "/repos/{owner}/{repo}/pulls/{pull_number}"

ENDPOINTS = [
    ("GET", "/user", get_user, None),
    ("GET", "/repos/{owner}/{repo}", get_repository, None),
    ("GET", _PULL, get_pull, "pull_requests=read; contents=read"),
    ("GET", _PULL + "/files", list_files, "pull_requests=read"),
    ("GET", _PULL + "/comments", list_comments_of_pull, "pull_requests=read"),
    ("GET", _PULL + "/reviews", list_reviews, "pull_requests=read"),
    ("POST", _PULL + "/reviews", create_review, "pull_requests=write"),
    ("GET", _PULL + "/reviews/{review_id}", get_review, "pull_requests=read"),
    ("GET", _PULL + "/reviews/{review_id}/comments", list_comments_of_review, "pull_requests=read"),
    ("POST", _PULL + "/requested_reviewers", request_reviewers, "pull_requests=write"),
]
