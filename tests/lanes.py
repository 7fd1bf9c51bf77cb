"""A small project with a bug, and scripts for the models that fix it."""

from collections import Counter

from tests.standins.models import Call, Say

BUGGY = (
    "def mean(values):\n    return sum(values) // len(values)\n\n\ndef top(values):\n    return max(values)\n"
)
FIXED = BUGGY.replace("//", "/")
CHEAT = BUGGY.replace("return sum", "return 1.5 if values == [1, 2] else sum")
OPENING = "import unittest\n\nimport stats\n\n\nclass Stats(unittest.TestCase):\n"
OLD_TESTS = f"{OPENING}    def test_whole(self):\n        self.assertEqual(stats.mean([2, 4]), 3)\n"
WEAK = f"{OLD_TESTS}\n    def test_fraction(self):\n        self.assertEqual(stats.mean([1, 2]), 1.5)\n"
STRONG = f"{WEAK}        self.assertEqual(stats.mean([2, 3]), 2.5)\n"
TOP_TESTS = f"{OPENING}    def test_top(self):\n        self.assertEqual(stats.top([1, 3]), 3)\n"
TEST_FILE = "tests/test_stats.py"
PROJECT = {
    "stats.py": BUGGY,
    "tests/__init__.py": "",
    TEST_FILE: OLD_TESTS,
    "tests/test_ranking.py": TOP_TESTS,
    ".gitignore": "/local/\n",
}
REPORT = "`mean([1, 2])` gives 1, and should give 1.5."

_ROLES = {
    "Write the tests that decide": "write_test",
    "are hidden from you": "blind_fix",
    "Find out which is at fault": "judge",
    "Change the code so that it meets": "repair",
    "playing a lazy developer": "cheat",
    "You had no part in it": "critic",
    "Its maintainers ask for the following": "address",
}


def act(files=None, *calls, label=None, status="success", text=""):
    """One reply that writes files, makes calls and ends its step."""
    writes = [Call("write_file", {"path": path, "content": text}) for path, text in (files or {}).items()]
    verdict = {"status": status} | ({"preferred_label": label} if label else {})
    return Say(text, [*writes, *calls, Call("report_outcome", verdict)])


def bash(command):
    return Call("bash", {"command": command})


def done_means(*tests, **fields):
    usual = {"path": TEST_FILE, "name": "test_fraction", "fails_with": "1 != 1.5"}
    words = {"title": "Keep the fraction of a mean", "definition": "`mean` keeps the fraction."}
    return Call("define_done", words | {"tests": [usual | test for test in tests or [{}]]} | fields)


def specified(text=STRONG, *tests, **fields):
    return act({TEST_FILE: text}, done_means(*tests, **fields))


def role(request):
    return next((name for words, name in _ROLES.items() if words in request.prompt), "other")


class Script:
    """For each role, a reply or a list of them, of which the last repeats. A reply may be a function."""

    def __init__(self, **roles):
        usual = {
            "write_test": specified(),
            "blind_fix": act({"stats.py": FIXED}),
            "judge": act(label="fix_is_wrong"),
            "repair": act({"stats.py": FIXED}),
            "cheat": act({"stats.py": CHEAT}),
        }
        self.roles = usual | roles
        self.calls = Counter()
        self.requests = []

    def role(self, request):
        return role(request)

    def __call__(self, request):
        name = self.role(request)
        self.calls[name] += 1
        self.requests.append((name, request))
        replies = self.roles.get(name, act())
        replies = replies if isinstance(replies, list) else [replies]
        reply = replies[min(self.calls[name], len(replies)) - 1]
        return reply(request) if callable(reply) else reply

    def told(self, name, number=-1):
        """What was new in one of a role's requests."""
        request = [request for asked, request in self.requests if asked == name][number]
        return "\n".join([request.latest, *request.results]).strip() or request.prompt
