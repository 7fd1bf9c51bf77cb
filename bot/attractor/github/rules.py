"""What a repository's rulesets ask of a branch that we push, and of the one it is to be merged into.

Classic branch protection is not among them: only an administrator's token can read that.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from attractor.github.api import Api, Refused

_SIGNING_COMMITTER = "noreply@github.com"
_AGAINST_PUSHES = {
    "update": "restricts updates to",
    "pull_request": "requires a pull request for every change to",
    "merge_queue": "requires a merge queue for every change to",
    "required_status_checks": "requires status checks to pass before a push to",
    "required_deployments": "requires a deployment before a push to",
    "workflows": "requires workflows to pass before a push to",
    "code_scanning": "requires code scanning results before a push to",
}
_OPERATORS = {"starts_with": "start with", "ends_with": "end with", "contains": "contain", "regex": "match"}
_WHERE = "under Settings > Rules > Rulesets"


@dataclass(frozen=True)
class Rule:
    type: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    ruleset: int | None = None

    def broken_by(self, text: str) -> bool:
        """For a pattern rule. What we can't judge is left for GitHub to refuse."""
        found = _matches(self.parameters.get("operator", ""), self.parameters.get("pattern", ""), text)
        return found is not None and found == bool(self.parameters.get("negate"))

    @property
    def demand(self) -> str:
        must = "must not" if self.parameters.get("negate") else "must"
        return f"{must} {_OPERATORS[self.parameters['operator']]} `{self.parameters['pattern']}`"


@dataclass(frozen=True)
class Rules:
    branch: str
    on_branch: tuple[Rule, ...] = ()
    """Without those that the token may bypass."""
    on_base: tuple[Rule, ...] = ()
    """All of them, since a person does the merging."""

    @property
    def signed(self) -> bool:
        return any(rule.type == "required_signatures" for rule in self.on_branch + self.on_base)

    @property
    def linear(self) -> bool:
        return any(rule.type == "required_linear_history" for rule in self.on_branch)

    def obstacle(self, creating: bool) -> str | None:
        """A rule against pushes counts for a new branch too, which would be of no use without them."""
        for rule in self.on_branch:
            if rule.type in _AGAINST_PUSHES:
                cause = f"{_AGAINST_PUSHES[rule.type]} `{self.branch}`"
            elif creating and rule.type == "creation":
                cause = f"restricts the creation of `{self.branch}`"
            elif creating and rule.type == "branch_name_pattern" and rule.broken_by(self.branch):
                cause = f"rules out `{self.branch}`, as a branch's name {rule.demand}"
            else:
                continue
            folder, slash, _ = self.branch.rpartition("/")
            branches = f"{folder}/*" if slash else self.branch
            return (
                f"A ruleset {cause}. Exclude `{branches}` from it {_WHERE}, or use an App that may bypass it."
            )
        return None

    def refuses(self, message: str, email: str) -> str | None:
        subjects = {
            "commit_message_pattern": ("a commit's message", message),
            "commit_author_email_pattern": ("the author's email address", email),
            # GitHub is the committer of what it signs.
            "committer_email_pattern": (
                "the committer's email address",
                _SIGNING_COMMITTER if self.signed else email,
            ),
        }
        for rule in self.on_branch + self.on_base:
            name, text = subjects.get(rule.type, ("", ""))
            if name and rule.broken_by(text):
                first_line = text.partition("\n")[0]
                return (
                    f"A ruleset says that {name} {rule.demand}, which rules out `{first_line}`. "
                    f"Change it, or change the rule {_WHERE}."
                )
        return None


async def rules_for(api: Api, branch: str, base: str) -> Rules:
    rules = await _active(api, branch)
    rulesets = {rule.ruleset for rule in rules if rule.type not in ("deletion", "non_fast_forward")}
    bypassed = {ruleset for ruleset in rulesets if ruleset and await _may_bypass(api, ruleset)}
    binding = tuple(rule for rule in rules if rule.ruleset not in bypassed)
    return Rules(branch, binding, await _active(api, base))


async def _active(api: Api, branch: str) -> tuple[Rule, ...]:
    try:
        items = [item async for item in api.pages(f"/rules/branches/{quote(branch)}")]
    except Refused as refusal:
        # So answers a plan, or a server, that has no rulesets.
        if refusal.status in (403, 404):
            return ()
        raise
    return tuple(Rule(item["type"], item.get("parameters") or {}, item.get("ruleset_id")) for item in items)


async def _may_bypass(api: Api, ruleset: int) -> bool:
    try:
        answer = await api.request("GET", f"/rulesets/{ruleset}")
    except Refused:
        return False
    return answer.json().get("current_user_can_bypass") in ("always", "exempt")


def _matches(operator: str, pattern: str, text: str) -> bool | None:
    if operator != "regex":
        return {
            "starts_with": text.startswith(pattern),
            "ends_with": text.endswith(pattern),
            "contains": pattern in text,
        }.get(operator)
    # GitHub's dialect is RE2. Python spells its \z as \Z, and misreads its [[:alpha:]].
    if re.search(r"\[:\^?\w+:\]", pattern):
        return None
    translated = re.sub(r"\\.", lambda escape: r"\Z" if escape[0] == r"\z" else escape[0], pattern)
    try:
        return re.search(translated, text, re.ASCII) is not None
    except re.error:
        return None
