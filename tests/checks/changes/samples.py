"""The sample repository, with a module that no test runs, and what models might write for it."""

import asyncio
import json

from attractor.runs.sample import SAMPLE, create_sample
from tests.checks.proofs.shops import Shop
from tests.lanes import Script, act
from tests.repositories import commit, git
from tests.standins.models import Call

SHIPPING = '''"""What delivery costs."""


def shipping_cents(total_cents, express=False):
    if total_cents < 0:
        raise ValueError("a total can't be negative")
    cents = 0 if total_cents >= 5000 else 490
    return cents + 700 if express else cents
'''
SHIPPING_TESTS = "tests/test_shipping.py"
OPENING = "import unittest\n\nfrom orders import shipping\n\n\nclass Shipping(unittest.TestCase):\n"
EXACT = f"""{OPENING}    def test_prices(self):
        self.assertEqual([shipping.shipping_cents(n) for n in (0, 4999, 5000)], [490, 490, 0])
        self.assertEqual(shipping.shipping_cents(1, express=True), 1190)

    def test_negative(self):
        self.assertRaises(ValueError, shipping.shipping_cents, -1)
"""
EMPTY = f"{OPENING}    def test_prices(self):\n        shipping.shipping_cents(100)\n"

CSV = 'def as_csv(rows):\n    return "".join(f"{item},{cents}\\n" for item, cents in rows)\n'
DOWNLOAD = (
    "from orders import export, store\n\n\n"
    "def download(db, customer):\n    return export.as_csv(store.orders_of(db, customer))\n"
)
DOWNLOAD_TESTS = """import unittest

from orders import pages, store


class Download(unittest.TestCase):
    def test_download(self):
        store.add_order(db := store.connect(), "customer-1", "kettle", 2500)
        self.assertEqual(pages.download(db, "customer-1"), "kettle,2500\\n")
"""
PARTS = {
    "Write CSV": {"orders/export.py": CSV},
    "Serve it": {"orders/pages.py": DOWNLOAD, "tests/test_pages.py": DOWNLOAD_TESTS},
}
FILES = {
    path.relative_to(SAMPLE / "repository").as_posix(): path.read_text()
    for path in (SAMPLE / "repository").rglob("*.py")
}


class Sample(Shop):
    def base(self, files=None, **settings):
        asyncio.run(create_sample(self.repository, self.environment))
        git(self.repository, "switch", "-C", "main")
        own = {"orders/shipping.py": SHIPPING, ".github/attractor.yml": json.dumps(settings)}
        self.commit = commit(self.repository, own | (files or {}))
        return self

    def read(self, path):
        return (self.repository / path).read_text()

    def ask(self, pipeline, goal, replies, **options):
        self.params = {"goal": goal}
        return self.run(
            pipeline, replies if isinstance(replies, Script) else Script(other=replies), **options
        )


class Builders:
    """Answers feature-build's models. Each part, and `mend`, has a list of replies whose last repeats."""

    def __init__(self, **own):
        plan = [{"title": title, "task": "Build it.", "files": list(files)} for title, files in PARTS.items()]
        self.replies = {
            "Plan this feature": [act(None, Call("plan_parts", {"shared": "as_csv(rows)", "parts": plan}))],
            "# Your part: Write CSV": own.get("first", [act(PARTS["Write CSV"])]),
            "# Your part: Serve it": own.get("second", [act(PARTS["Serve it"])]),
            "was built in parts": own.get("mend", [act(status="fail", text="No honest change will do.")]),
        }

    def __call__(self, request):
        [replies] = (replies for words, replies in self.replies.items() if words in request.prompt)
        reply = replies.pop(0) if replies[1:] else replies[0]
        return reply(request) if callable(reply) else reply


def said(result, node):
    """What the latest visit of a node came to."""
    return [stage.notes for stage in result.stages if stage.node == node][-1]


def proof(result, check):
    return result.work.proofs[check]
