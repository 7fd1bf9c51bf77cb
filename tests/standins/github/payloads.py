"""The stand-in's state in the JSON shapes that GitHub sends."""

import zlib
from urllib.parse import quote

from .repository import DEFAULT_BRANCH
from .reviews import anchor_at_head
from .tokens import is_bot

PATCH_LINE_LIMIT = 20_000
PATCH_BYTE_LIMIT = 500_000

_FOUNDED = "2026-01-01T00:00:00Z"
_USER_LINKS = (
    "avatar followers following gists starred subscriptions organizations repos events received_events"
)
_REPOSITORY_LINKS = """
    archive assignees blobs branches collaborators comments commits compare contents contributors deployments
    downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
    languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags
    teams trees
"""
_REPOSITORY_COUNTS = """
    forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count
    watchers watchers_count
"""
_REACTIONS = "total_count +1 -1 laugh confused heart hooray eyes rocket"
_REPOSITORY_FLAGS = "archived disabled has_discussions has_downloads has_pages has_projects has_wiki"


def user(hub, login):
    url = f"{hub.url}/users/{quote(login)}"
    organization = login == hub.repository.partition("/")[0]
    return {
        **_identity("U", zlib.crc32(login.encode())),
        **{f"{name}_url": f"{url}/{name}" for name in _USER_LINKS.split()},
        "login": login,
        "type": "Bot" if is_bot(login) else "Organization" if organization else "User",
        "url": url,
        "html_url": f"{hub.server_url}/{quote(login)}",
        "gravatar_id": "",
        "site_admin": False,
    }


def profile(hub, login):
    return {
        **user(hub, login),
        **dict.fromkeys(["name", "company", "blog", "location", "email", "hireable", "bio"]),
        **dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0),
        **dict.fromkeys(["created_at", "updated_at"], _FOUNDED),
        "user_view_type": "public",
    }


def repository(hub, fork_owner=None):
    owner, name = hub.repository.split("/")
    full_name = f"{fork_owner or owner}/{name}"
    url, page = f"{hub.url}/repos/{quote(full_name)}", f"{hub.server_url}/{quote(full_name)}"
    return {
        **_identity("R", zlib.crc32(full_name.encode())),
        **{f"{link}_url": f"{url}/{link}" for link in _REPOSITORY_LINKS.split()},
        **dict.fromkeys(["clone_url", "git_url", "ssh_url"], f"{page}.git"),
        **dict.fromkeys(["html_url", "svn_url"], page),
        **dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"]),
        **dict.fromkeys(["created_at", "updated_at", "pushed_at"], _FOUNDED),
        **dict.fromkeys(_REPOSITORY_COUNTS.split(), 0),
        **dict.fromkeys(_REPOSITORY_FLAGS.split(), False),
        "name": name,
        "full_name": full_name,
        "owner": user(hub, fork_owner or owner),
        "url": url,
        "private": True,
        "visibility": "private",
        "fork": fork_owner is not None,
        "default_branch": DEFAULT_BRANCH,
        "has_issues": True,
        "topics": [],
    }


def simple_pull(hub, pull):
    api, (url, page) = f"{hub.url}/repos/{hub.repository}", _addresses(hub, pull)
    links = {
        "issue": f"{api}/issues/{pull.number}",
        "comments": f"{api}/issues/{pull.number}/comments",
        "commits": f"{url}/commits",
        "review_comments": f"{url}/comments",
        "review_comment": f"{api}/pulls/comments{{/number}}",
        "statuses": f"{api}/statuses/{pull.head}",
        "html": page,
    }
    return {
        "id": 1000 + pull.number,
        "node_id": pull.node_id,
        **{f"{name}_url": link for name, link in links.items()},
        **dict.fromkeys(["active_lock_reason", "assignee", "auto_merge", "milestone"]),
        **{name: [] for name in ("assignees", "requested_teams")},
        "labels": [label(hub, each) for each in pull.labels],
        "_links": _links(self=url, **links),
        "url": url,
        "diff_url": f"{page}.diff",
        "patch_url": f"{page}.patch",
        "number": pull.number,
        "state": pull.state,
        "draft": pull.draft,
        "locked": False,
        "title": pull.title,
        "body": pull.body,
        "user": user(hub, pull.author),
        "author_association": "CONTRIBUTOR" if pull.fork else _association(pull.author),
        "created_at": pull.created_at,
        "updated_at": pull.updated_at,
        "closed_at": pull.closed_at,
        "merged_at": pull.closed_at if pull.merged else None,
        "merge_commit_sha": pull.merge_sha,
        "requested_reviewers": [user(hub, login) for login in pull.requested_reviewers],
        "head": _branch(repository(hub, pull.author if pull.fork else None), pull.branch, pull.head),
        "base": _branch(repository(hub), pull.base, pull.base_sha),
    }


def pull(hub, pull):
    changes = pull.changes().values()
    return {
        **simple_pull(hub, pull),
        "merged": pull.merged,
        "merged_by": None,
        "mergeable": pull.merge_sha is not None,
        "mergeable_state": "clean" if pull.merge_sha else "dirty",
        "maintainer_can_modify": False,
        "comments": len(pull.comments),
        "review_comments": sum(len(each.comments) for each in pull.reviews if each.state != "PENDING"),
        "commits": len(pull.commits),
        "additions": sum(change.additions for change in changes),
        "deletions": sum(change.deletions for change in changes),
        "changed_files": len(changes),
    }


def pull_event(hub, subject, action, sender=None):
    extras = {
        "synchronize": {"before": subject.previous_head or subject.base_sha, "after": subject.head},
        "edited": {"changes": {}},
    }
    return {
        **extras.get(action, {}),
        "action": action,
        "number": subject.number,
        "pull_request": pull(hub, subject),
        "repository": repository(hub),
        "sender": user(hub, sender or subject.author),
    }


def label(hub, label):
    return {
        **_identity("LA", label.id),
        **dict.fromkeys(["archived_at", "archived_by"]),
        "url": f"{hub.url}/repos/{hub.repository}/labels/{quote(label.name)}",
        "name": label.name,
        "color": label.color,
        "description": label.description,
        "default": False,
    }


def issue(hub, issue):
    api = f"{hub.url}/repos/{hub.repository}"
    url, page = f"{api}/issues/{issue.number}", _page(hub, issue)
    entry = {
        **_identity("I", 1000 + issue.number),
        **{f"{name}_url": f"{url}/{name}" for name in ("labels", "comments", "events")},
        **dict.fromkeys(["active_lock_reason", "assignee", "milestone"]),
        **_writing(hub, issue, url, page),
        "repository_url": api,
        "number": issue.number,
        "state": issue.state,
        "title": issue.title,
        "labels": [label(hub, each) for each in issue.labels],
        "assignees": [],
        "locked": False,
        "comments": len(issue.comments),
        "closed_at": issue.closed_at,
    }
    if issue.number in hub.pulls:
        links = {"html_url": page, "diff_url": f"{page}.diff", "patch_url": f"{page}.patch"}
        merged_at = issue.closed_at if issue.merged else None
        entry["pull_request"] = {**links, "url": f"{api}/pulls/{issue.number}", "merged_at": merged_at}
    return entry


def issue_comment(hub, issue, comment):
    api = f"{hub.url}/repos/{hub.repository}/issues"
    page = f"{_page(hub, issue)}#issuecomment-{comment.id}"
    return {
        **_identity("IC", comment.id),
        **_writing(hub, comment, f"{api}/comments/{comment.id}", page),
        "issue_url": f"{api}/{issue.number}",
        "performed_via_github_app": None,
    }


def history_entry(hub, event):
    return {
        **_identity("E", event.id),
        **dict.fromkeys(["commit_id", "commit_url", "performed_via_github_app"]),
        **event.details,
        "url": f"{hub.url}/repos/{hub.repository}/issues/events/{event.id}",
        "event": event.kind,
        "actor": user(hub, event.actor),
        "created_at": event.at,
    }


def issue_event(hub, subject, action, sender, **extras):
    return {
        **extras,
        "action": action,
        "issue": issue(hub, subject),
        "repository": repository(hub),
        "sender": user(hub, sender),
    }


def git_commit(hub, commit):
    signed = commit.sha in hub.store.signed
    return {
        **_commit_links(hub, commit.sha, "git/commits"),
        "node_id": f"C_{commit.sha}",
        "author": commit.author,
        "committer": commit.committer,
        "message": commit.message.rstrip("\n"),
        "tree": {"sha": commit.tree, "url": f"{hub.url}/repos/{hub.repository}/git/trees/{commit.tree}"},
        "parents": [_commit_links(hub, sha, "git/commits") for sha in commit.parents],
        "verification": {
            **dict.fromkeys(["signature", "payload", "verified_at"]),
            "verified": signed,
            "reason": "valid" if signed else "unsigned",
        },
    }


def commit(hub, commit):
    inner, links = git_commit(hub, commit), _commit_links(hub, commit.sha, "commits")
    kept = ("url", "author", "committer", "message", "tree", "verification")
    return {
        **links,
        "author": {},
        "committer": {},
        "node_id": inner["node_id"],
        "comments_url": f"{links['url']}/comments",
        "commit": {name: inner[name] for name in kept} | {"comment_count": 0},
        "parents": [_commit_links(hub, sha, "commits") for sha in commit.parents],
    }


def git_ref(hub, ref, sha):
    api = f"{hub.url}/repos/{hub.repository}/git"
    target = {"type": "commit", "sha": sha, "url": f"{api}/commits/{sha}"}
    return {"ref": ref, "node_id": f"REF_{ref}", "url": f"{api}/{quote(ref)}", "object": target}


def file(hub, pull, change):
    path = quote(change.path, safe="")
    entry = {
        "sha": change.blob,
        "filename": change.path,
        "status": change.status,
        "additions": change.additions,
        "deletions": change.deletions,
        "changes": change.additions + change.deletions,
        "blob_url": f"{hub.server_url}/{hub.repository}/blob/{pull.head}/{path}",
        "raw_url": f"{hub.server_url}/{hub.repository}/raw/{pull.head}/{path}",
        "contents_url": f"{hub.url}/repos/{hub.repository}/contents/{path}?ref={pull.head}",
    }
    if 0 < len(change.patch.encode()) <= PATCH_BYTE_LIMIT and change.patch.count("\n") <= PATCH_LINE_LIMIT:
        entry["patch"] = change.patch
    if change.status == "renamed":
        entry["previous_filename"] = change.old_path
    return entry


def review(hub, pull, review):
    return {
        **_identity("PRR", review.id),
        **_remark(hub, pull, review.login, f"pullrequestreview-{review.id}"),
        **({} if review.state == "PENDING" else {"submitted_at": review.created_at}),
        "body": review.body,
        "state": review.state,
        "commit_id": review.commit_id,
    }


def legacy_comment(hub, pull, review, comment):
    """The shape in which one review's comments are listed: positions, but no lines or sides."""
    url = f"{hub.url}/repos/{hub.repository}/pulls/comments/{comment.id}"
    was, present = comment.anchor, anchor_at_head(pull, review, comment)
    return {
        **_identity("PRRC", comment.id),
        **_remark(hub, pull, review.login, f"discussion_r{comment.id}", self=url),
        "url": url,
        "pull_request_review_id": review.id,
        "body": comment.posted["body"],
        "path": was.change.path,
        "diff_hunk": "\n".join(was.change.patch.split("\n")[was.row.hunk : was.row.position + 1]),
        "position": present.row.position if present else None,
        "original_position": was.row.position,
        "commit_id": pull.head if present else review.commit_id,
        "original_commit_id": review.commit_id,
        "created_at": review.created_at,
        "updated_at": review.created_at,
    }


def comment(hub, pull, review, comment):
    was, present = comment.anchor, anchor_at_head(pull, review, comment)
    entry = {
        **legacy_comment(hub, pull, review, comment),
        "subject_type": "line",
        "side": was.side,
        "start_side": was.start_side,
        "original_line": was.line,
        "original_start_line": was.start_line,
        "start_line": present.start_line if present else None,
    }
    if present:
        return entry | {"line": present.line}
    # The description admits no null for `line` or `position`, so an outdated comment has neither.
    del entry["position"]
    return entry


def _commit_links(hub, sha, place):
    return {
        "sha": sha,
        "url": f"{hub.url}/repos/{hub.repository}/{place}/{sha}",
        "html_url": f"{hub.server_url}/{hub.repository}/commit/{sha}",
    }


def _page(hub, issue):
    kind = "pull" if issue.number in hub.pulls else "issues"
    return f"{hub.server_url}/{hub.repository}/{kind}/{issue.number}"


def _writing(hub, subject, url, page):
    return {
        "url": url,
        "html_url": page,
        "user": user(hub, subject.author),
        "author_association": _association(subject.author),
        "body": subject.body,
        "created_at": subject.created_at,
        "updated_at": subject.updated_at,
        "reactions": {**dict.fromkeys(_REACTIONS.split(), 0), "url": f"{url}/reactions"},
    }


def _remark(hub, pull, login, fragment, **links):
    url, page = _addresses(hub, pull)
    return {
        "user": user(hub, login),
        "author_association": _association(login),
        "html_url": f"{page}#{fragment}",
        "pull_request_url": url,
        "_links": _links(html=f"{page}#{fragment}", pull_request=url, **links),
    }


def _addresses(hub, pull):
    return (
        f"{hub.url}/repos/{hub.repository}/pulls/{pull.number}",
        f"{hub.server_url}/{hub.repository}/pull/{pull.number}",
    )


def _branch(home, name, sha):
    owner = home["owner"]
    return {"label": f"{owner['login']}:{name}", "ref": name, "sha": sha, "user": owner, "repo": home}


def _association(login):
    return "NONE" if is_bot(login) else "MEMBER"


def _identity(kind, number):
    return {"id": number, "node_id": f"{kind}_{number}"}


def _links(**links):
    return {name: {"href": link} for name, link in links.items()}
