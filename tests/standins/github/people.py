"""What people do on GitHub's pages. A deed that wakes a workflow returns its event: `(name, payload)`."""

from . import payloads, reviews
from .issues import find_comment


class People:
    """The part of the hub through which a test acts as a person."""

    def label(self, issue, name, by="octocat"):
        """Anyone may, as an issue template lets them."""
        with self._current():
            label = self.add_label(name)
            if label in issue.labels:
                raise ValueError(f"{issue.number} has the label {name} already. Unlabel it first.")
            issue.add_label(label, by)
            return self._event(issue, "labeled", by, label=payloads.label(self, label))

    def unlabel(self, issue, name, by="octocat"):
        with self._current():
            label = self.labels[name.lower()]
            issue.remove_label(label, by)
            return self._event(issue, "unlabeled", by, label=payloads.label(self, label))

    def comment(self, issue, body, by="octocat"):
        with self._current():
            return self._comment_event(issue, issue.add_comment(by, body), "created", by)

    def edit_comment(self, comment, body, by=None):
        """`comment` is an id, one of `comments()` or the event that made it. `by` defaults to its author."""
        with self._current():
            issue, found = self._find(comment)
            changes = {"body": {"from": found.body}}
            issue.edit_comment(found, body)
            return self._comment_event(issue, found, "edited", by or found.author, changes=changes)

    def delete_comment(self, comment, by="octocat"):
        with self._current():
            issue, found = self._find(comment)
            issue.comments.remove(found)
            return self._comment_event(issue, found, "deleted", by)

    def edit_issue(self, issue, by, title=None, body=None):
        with self._current():
            return self._event(issue, "edited", by, changes=issue.edit(by, title, body))

    def close(self, issue, by="octocat"):
        with self._current():
            issue.set_state("closed", by)
            return self._event(issue, "closed", by)

    def reopen(self, issue, by="octocat"):
        with self._current():
            issue.set_state("open", by)
            self._follow_branches()
            return self._event(issue, "reopened", by)

    def merge_pull(self, pull, by="octocat"):
        """With a merge commit. It closes no issue, and keeps the branch."""
        with self._current():
            if pull.draft or pull.state != "open":
                raise ValueError(f"Pull {pull.number} is a draft or is closed, so GitHub would not merge it.")
            pull.merge_sha = self.store.merge(pull.base, pull.branch)
            self.store.signed.add(pull.merge_sha)
            pull.merged = True
            pull.set_state("closed", by)
            return self._event(pull, "closed", by)

    def threads(self, pull):
        """The ids of its review threads, oldest first. `add_review` with `comments` starts them."""
        with self._lock:
            return list(reviews.threads(pull))

    def reply_in_thread(self, pull, thread, body, by="octocat"):
        with self._current():
            reviews.reply(pull, thread, by, body, self.ids)

    def resolve_thread(self, pull, thread):
        with self._lock:
            if thread not in reviews.threads(pull):
                raise ValueError(f"Pull {pull.number} has no thread {thread}. Take one from threads().")
            pull.resolved.add(thread)

    def _find(self, comment):
        if isinstance(comment, tuple):
            comment = comment[1]["comment"]
        found = find_comment(self, comment["id"] if isinstance(comment, dict) else comment)
        if found is None:
            raise ValueError(f"There is no comment {comment}.")
        return found

    def _event(self, issue, action, by, **extras):
        if issue.number in self.pulls:
            return "pull_request", payloads.pull_event(self, issue, action, by) | extras
        return "issues", payloads.issue_event(self, issue, action, by, **extras)

    def _comment_event(self, issue, comment, action, by, **extras):
        shown = payloads.issue_comment(self, issue, comment)
        return "issue_comment", payloads.issue_event(self, issue, action, by, comment=shown, **extras)
