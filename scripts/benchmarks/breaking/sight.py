"""What people can see on GitHub, without what differs from one run to the next."""

import re

from tests.standins.github import reviews

_VARYING = {
    r"127\.0\.0\.1:\d+": "HOST",
    r"\b[0-9a-f]{7}\b|\b[0-9a-f]{40}\b": "COMMIT",
    r"(?<![0-9a-f])\d{10,11}(?![0-9a-f])": "ID",
    # Work that was lost is paid for twice.
    r'\$[\d.]+|(?<="usd":)[\d.e-]+|[\d,.]+[kM]? tokens|\d+% cached': "COST",
    r"\b(\d+ min )?[\d.]+ ?m?s\b|\b\d+ min\b": "TIME",
}
_STOPPED = re.compile(r'<!-- attractor:(notice .*"state":"stopped"|review .*"finished":false)')


def sight(hub, commanded=False):
    """As lines. A stop's own comment, the writer's command and its reply are left out if `commanded`."""
    trees = {commit.sha[:7]: commit.tree[:12] for name in _branches(hub) for commit in hub.log(name)}
    text = "\n".join((*_refs(hub), *_discussions(hub, commanded), *_checks(hub)))
    # A commit's id holds the time, so its tree stands for it.
    text = re.sub(r"\b([0-9a-f]{7})([0-9a-f]{33})?\b", lambda found: trees.get(found[1], found[0]), text)
    for pattern, name in _VARYING.items():
        text = re.sub(pattern, name, text)
    return text.splitlines()


def has_stopped(hub):
    """The bot's last word is that it waits for a writer's command."""
    said = [one.body for issue in hub.issues.values() for one in issue.comments]
    said += [one.body for pull in hub.pulls.values() for one in pull.reviews if one.body]
    return bool(said and _STOPPED.match(said[-1]))


def _branches(hub):
    return [name.removeprefix("refs/heads/") for name in hub.refs() if name.startswith("refs/heads/")]


def _refs(hub):
    yield from hub.refs()
    for name in _branches(hub):
        yield from (f"{name}: {commit.tree[:12]} {commit.message}" for commit in hub.log(name))


def _discussions(hub, commanded):
    def counts(body):
        asides = ("/attractor resume", "/attractor review", "<!-- attractor:reply ")
        return not (commanded and (_STOPPED.match(body) or body.startswith(asides)))

    for issue in (*hub.issues.values(), *hub.pulls.values()):
        labels = [one.name for one in issue.labels]
        yield f"#{issue.number} {issue.state} {labels} {issue.title}\n{issue.body}"
        for one in issue.comments:
            if counts(one.body):
                # A marker names the command that was answered last.
                body = re.sub(r',?"(key|consumed)":.* -->', " -->", one.body) if commanded else one.body
                yield f"Comment by {one.author}: {body}"
    for pull in hub.pulls.values():
        yield f"#{pull.number} draft: {pull.draft}"
        yield from (f"Review of {one.commit_id}: {one.body}" for one in pull.reviews if counts(one.body))
        for number, thread in reviews.threads(pull).items():
            yield f"Thread, resolved: {number in pull.resolved}"
            for review, one in thread:
                yield f"{review.login} on {one.anchor.line}: {one.posted['body']}"


def _checks(hub):
    """GitHub heeds the newest on a commit."""
    reported = (one.body for one in hub.requests if one.path.endswith("/check-runs") and one.status == 201)
    for commit, check in {check["head_sha"]: check for check in reported}.items():
        output = check["output"]
        yield f"Check on {commit}: {check['conclusion']}, {output['title']}\n{output['summary']}"
