import pytest

from attractor.github.rules import Rule, Rules, rules_for

BRANCH = "attractor/issue-1"
EMAIL = "bot@example.com"


def pattern(subject, operator, text, negate=False):
    return Rule(f"{subject}_pattern", {"operator": operator, "pattern": text, "negate": negate})


def test_rules_come_from_both_branches_and_a_bypass_lifts_only_our_own(hub, connect, wait):
    api = connect()
    hub.add_rule("required_signatures", "main", bypass=True)
    hub.add_rule("required_linear_history", "main")
    hub.add_rule("pull_request", "main")
    hub.add_rule("creation", bypass=True)
    rules = wait(rules_for(api, BRANCH, "main"))
    assert (rules.signed, rules.linear, rules.obstacle(creating=True)) == (True, False, None)
    hub.add_rule("required_linear_history")
    hub.add_rule("required_status_checks", "attractor/*")
    rules = wait(rules_for(api, BRANCH, "main"))
    assert rules.linear
    assert "Exclude `attractor/*` from it under Settings" in rules.obstacle(creating=False)
    hub.rulesets_supported = False
    assert wait(rules_for(api, BRANCH, "main")) == Rules(BRANCH)


@pytest.mark.parametrize(
    ("rule", "stops_new", "stops_old"),
    [
        (Rule("creation"), True, False),
        (Rule("update"), True, True),
        (Rule("pull_request"), True, True),
        (Rule("non_fast_forward"), False, False),
        (pattern("branch_name", "starts_with", "fix/"), True, False),
        (pattern("branch_name", "regex", r"-\d+$"), False, False),
    ],
)
def test_an_obstacle_is_whatever_would_stop_a_push(rule, stops_new, stops_old):
    rules = Rules(BRANCH, (rule,))
    assert [bool(rules.obstacle(creating)) for creating in (True, False)] == [stops_new, stops_old]


@pytest.mark.parametrize(
    ("rule", "refused"),
    [
        (pattern("commit_message", "regex", "^fix: "), False),
        (pattern("commit_message", "regex", "^Signed-off-by"), True),
        (pattern("commit_message", "regex", "(?m)^Signed-off-by"), False),
        (pattern("commit_message", "regex", r"crash\z"), True),
        (pattern("commit_message", "regex", r"^[[:lower:]]+:"), False),
        (pattern("commit_message", "regex", r"^\p{Lu}"), False),
        (pattern("commit_message", "contains", "crash", negate=True), True),
        (pattern("commit_author_email", "ends_with", "@example.org"), True),
        (pattern("committer_email", "ends_with", "@example.com"), False),
    ],
)
def test_a_pattern_on_the_base_refuses_a_commit_only_when_we_can_tell(rule, refused):
    reason = Rules(BRANCH, on_base=(rule,)).refuses("fix: the crash\n\nSigned-off-by: bot", EMAIL)
    assert bool(reason) == refused
    assert not refused or rule.parameters["pattern"] in reason


def test_a_signed_commit_has_github_as_its_committer():
    rules = Rules(BRANCH, (Rule("required_signatures"), pattern("committer_email", "contains", EMAIL)))
    assert "noreply@github.com" in rules.refuses("Fix", EMAIL)
