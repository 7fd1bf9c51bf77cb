"""The sample repository with a test that fails, and scripts for the models of missions."""

import json

from attractor.runs.sources import SHIPPED
from tests.checks.proofs.shops import Shop
from tests.lanes import Script, act
from tests.repositories import commit
from tests.standins.models import Call

_ROOT = SHIPPED / "sample/repository"
SAMPLE = {
    str(path.relative_to(_ROOT)): path.read_text()
    for path in _ROOT.rglob("*")
    if path.suffix in (".py", ".md")
}
WEB, TESTS = "orders/web.py", "tests/test_web.py"
COUNTED = SAMPLE[WEB].replace('{"orders": rows,', '{"orders": rows, "count": len(rows),')
WANTS_A_COUNT = f"""{SAMPLE[TESTS]}
    def test_the_page_counts_them(self):
        assert web.my_orders(self.db, "customer-1", {{}}).get("count") == 2
"""
RED = {TESTS: WANTS_A_COUNT}
COUNTS = """python3 -c '
from orders import store, web
assert web.my_orders(store.connect(), "nobody", {}).get("count") == 0, "there is no count"'"""

_ROLES = {
    "Reach the goal, in the project's style": "work",
    "Diagnose it.": "diagnose",
    "Compose a pipeline": "compose",
    "Write that pipeline": "write",
    "about to be saved for reuse": "critic",
    "A composed step": "step",
}


class Models(Script):
    def role(self, request):
        return next(
            (name for words, name in _ROLES.items() if words in request.prompt), None
        ) or super().role(request)


def planned(route, script=COUNTS, **fields):
    words = {"title": "Count the orders", "diagnosis": "The page has no count."}
    return act(None, Call("plan_work", words | {"route": route, "script": script} | fields))


def proposed(dot, name="count-orders"):
    return act(None, Call("propose_pipeline", {"name": name, "dot": dot}))


def refusals(result, node="verify"):
    return [stage.notes for stage in result.stages if stage.node == node and stage.status == "fail"]


class Orders(Shop):
    def base(self, files=None, **settings):
        commit(self.repository, SAMPLE | {".github/attractor.yml": json.dumps(settings)} | (files or {}))
        self.params = {"goal": "Show how many orders there are."}
        return self
