import pytest

from attractor.checks.reproduction.outputs import Seen
from attractor.checks.reproduction.suggestions import compared
from tests.checks.reproduction.trials import AFTER, FIX, MEAN, evidence, finding

LINT = "if grep -n -H TODO *.py; then exit 1; fi"
TWICE = """digraph review {
    start [shape=Mdiamond]
    diff  [type="review.diff"]
    bugs  [prompt="Your lens is bugs.", tools="report_finding"]
    once  [type="review.suggestions"]
    again [type="review.suggestions"]
    done  [shape=Msquare]
    start -> diff -> bugs -> once -> again -> done
}"""


def outcome(found):
    vetting = evidence(found, "vetting")
    assert (found["suggestion"] is None) == bool(vetting["withdrawn"])
    return vetting["withdrawn"] or vetting["passed"]


def test_a_suggestion_must_parse_which_is_checked_once_and_needs_no_bench(review):
    files = {
        "crlf.py": ("\ufeffa = 1 + \\\r\n    2\r\n", "a = 2 + \\", "a = ("),
        "a.json": ('{"a": 1}', '{"a": 2}', '{"a": 2,}'),
        "a.toml": ("a = 1\n", "a = 2", "a = two"),
        "a.yml": ("a: !Ref b\n", "a: !Ref c", "a: [b"),
        "a.sh": ("exit 1\n", "exit 2", "if exit 2"),
        "a.js": ("export let a = 1;\n", "export let a = 2;", "export let a = ;"),
    }
    unknown = {"notes.txt": ("a\n", "b", "("), "commented.json": ("// a\n{}", "// b", "(")}
    every = files | unknown
    texts = {path: text for path, (text, _, _) in every.items()}
    review.change({".github/attractor/pr-review.dot": TWICE}, texts, "setup: exit 1")
    found = review.run(
        [
            finding(f"{kind} {path}", 1, path, text, suggestion=suggestion)
            for path, (text, *suggestions) in every.items()
            for kind, suggestion in zip(("Good", "Bad"), suggestions, strict=True)
        ]
    )
    assert {title: outcome(one) for title, one in found.items()} == {
        **{f"Good {path}": ["syntax"] for path in files},
        **{f"Bad {path}": "with it the file no longer parses" for path in files},
        **{f"{kind} {path}": [] for path in unknown for kind in ("Good", "Bad")},
    }
    assert "setup" not in review.stderr
    assert review.journal.count('"check":"suggestion"') == len(found)


def test_a_suggestion_must_keep_the_build_and_the_lint_and_cure_the_script(review):
    review.change(
        after={"shop.py": f"{AFTER}# TODO: old\n"},
        settings=f"lint: {LINT}\nbuild: python -c 'import shop'",
    )
    found = review.run(
        [
            finding("Good", suggestion=f"    values = list(values)\n{FIX}"),
            finding("Untidy", suggestion=f"{FIX}  # TODO: new"),
            finding("Breaks", 1, suggestion="def mean(values=absent):"),
            finding("Useless", suggestion="    return int(sum(values) / len(values))"),
        ],
        [("Useless", MEAN, "mean is 1")],
    )
    assert {title: outcome(one) for title, one in found.items()} == {
        "Good": ["syntax", "build", "lint"],
        "Untidy": "with it lint finds something new",
        "Breaks": "it breaks the build",
        "Useless": "with it the script does not pass",
    }
    assert "TODO: new" in evidence(found["Untidy"], "vetting")["output"]
    assert evidence(found["Useless"], "reproduction")


@pytest.mark.campaign
@pytest.mark.parametrize(
    "settings", ["lint: no-such-linter .", "build: exit 2", "lint: exit 1\nbuild: exit 1"]
)
def test_a_command_that_fails_anyway_neither_vouches_for_a_suggestion_nor_withdraws_it(review, settings):
    review.change(settings=settings)
    assert outcome(review.run([finding("Good", suggestion=FIX)])["Good"]) == ["syntax"]


@pytest.mark.parametrize(
    ("head", "then", "comparison"),
    [
        ("a.py:3:1: F401 os\nFound 1 error.", "a.py:4:1: F401 os\nFound 1 error.", "no worse"),
        ("a.py:3:1: F401 os\na.py:9:1: F821 x", "a.py:3:1: F401 os", "no worse"),
        ("a.py:3:1: F401 os", "a.py:3:1: F821 x", "worse"),
        ("  3:1  error  Unused  no-unused", "  3:1  error  Unused  no-unused\n" * 2, "worse"),
        ("error: Failed to spawn: `ruff`", "error: Failed to spawn: `ruff`", "unknown"),
        (
            "Error: No config\n    at load (cli.js:3:9)",
            "Error: No config\n    at load (cli.js:3:9)",
            "unknown",
        ),
    ],
)
def test_a_linter_that_already_fails_is_judged_by_its_complaints(head, then, comparison):
    assert compared(Seen(1, head), Seen(1, then)) == comparison
