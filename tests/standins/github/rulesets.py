"""What GitHub holds against a change to a ref, whether it comes by a push or through the API."""

import re
from dataclasses import dataclass

from . import git, objects

WORKFLOWS = ".github/workflows/"

_REQUIRED_PARAMETERS = {
    "update": {"update_allows_fetch_and_merge": False},
    "pull_request": {
        "dismiss_stale_reviews_on_push": False,
        "require_code_owner_review": False,
        "require_last_push_approval": False,
        "required_approving_review_count": 0,
        "required_review_thread_resolution": False,
    },
    "required_status_checks": {
        "required_status_checks": [{"context": "test"}],
        "strict_required_status_checks_policy": False,
    },
}
_PATTERNS = {
    "commit_message_pattern": ("Commit message", lambda commit: commit.message),
    "commit_author_email_pattern": ("Commit author email address", lambda commit: commit.author["email"]),
    "committer_email_pattern": ("Committer email address", lambda commit: commit.committer["email"]),
}
_OPERATORS = {
    "starts_with": ("start with a matching pattern", str.startswith),
    "ends_with": ("end with a matching pattern", str.endswith),
    "contains": ("contain a matching pattern", str.__contains__),
    "regex": ("match a given regex pattern", lambda text, pattern: bool(re.search(pattern, text))),
}


@dataclass(frozen=True)
class Rule:
    ruleset: int
    type: str
    branches: str
    bypass: bool
    given: dict

    @property
    def parameters(self):
        return _REQUIRED_PARAMETERS.get(self.type, {}) | self.given

    def covers(self, branch):
        pattern = re.escape(self.branches).replace(r"\*\*/", "(.*/)?").replace(r"\*\*", ".*")
        return re.fullmatch(pattern.replace(r"\*", "[^/]*"), branch) is not None

    def complaint(self, subject, texts):
        phrase, test = _OPERATORS[self.given["operator"]]
        pattern, negate = self.given["pattern"], self.given.get("negate", False)
        broken = any(test(text, pattern) == negate for text in texts)
        return broken and f"{subject} must {'not ' if negate else ''}{phrase}: {pattern}"


@dataclass(frozen=True)
class Update:
    hub: object
    ref: str
    old: str | None
    new: str | None
    environment: dict | None = None
    """Lets git see objects that are not stored yet."""

    def is_fast_forward(self):
        arguments = ("merge-base", "--is-ancestor", self.old, self.new)
        return git.run(self.hub.bare, *arguments, environment=self.environment).returncode == 0

    def violations(self):
        branch = self.ref.removeprefix("refs/heads/")
        if branch == self.ref:
            return []
        rules = [rule for rule in self.hub.rules if rule.covers(branch) and not rule.bypass]
        if self.new is None:
            return ["Cannot delete this branch"] if any(rule.type == "deletion" for rule in rules) else []
        # A new branch answers for the commits that no other has. An old one answers for all that it gains.
        known = self.old or "--branches"
        commits = rules and objects.log(self.hub.bare, self.new, "--not", known, environment=self.environment)
        return [found for rule in rules if (found := self._violation(rule, branch, commits))]

    def _violation(self, rule, branch, commits):
        match rule.type:
            case "creation" if not self.old:
                return "Cannot create ref due to creations being restricted."
            case "branch_name_pattern" if not self.old:
                return rule.complaint("Branch name", [branch])
            case "update" if self.old:
                return "Cannot update this protected ref."
            case "pull_request" if self.old:
                return "Changes must be made through a pull request."
            case "required_status_checks" if self.old or not rule.given.get("do_not_enforce_on_create"):
                return f'Required status check "{rule.parameters[rule.type][0]["context"]}" is expected.'
            case "non_fast_forward" if self.old and not self.is_fast_forward():
                return "Cannot force-push to this branch"
            case "required_linear_history" if any(len(commit.parents) > 1 for commit in commits):
                return "This branch must not contain merge commits."
            case "required_signatures" if any(commit.sha not in self.hub.store.signed for commit in commits):
                return "Commits must have verified signatures."
            case kind if kind in _PATTERNS:
                subject, text_of = _PATTERNS[kind]
                return rule.complaint(subject, map(text_of, commits))
        return None


def forbidden_workflow(hub, grant, old, new, environment=None):
    """The first workflow file in `new` that the token may not write: one that no branch has as it is."""
    if new is None or grant.allows("workflows=write"):
        return None

    def workflows(tree):
        return {(each.path, each.sha) for each in objects.entries(hub.bare, tree, "-r", WORKFLOWS, **options)}

    options = {"environment": environment}
    if objects.kinds(hub.bare, [f"{new}^{{tree}}"], **options) != ["tree"] or not (unknown := workflows(new)):
        return None
    tips = [sha for ref, sha in hub.store.refs().items() if ref.startswith("refs/heads/")]
    for tree in dict.fromkeys([old, *tips] if old else tips):
        if not (unknown := unknown - workflows(tree)):
            return None
    return min(unknown)[0]
