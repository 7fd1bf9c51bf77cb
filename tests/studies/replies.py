"""What models say in an investigation, a simulation and an improvement of the sample."""

from tests.lanes import act
from tests.standins.models import Call

PAGES = """python3 - <<'END'
from orders import store, web
db = store.connect()
for number in range(25):
    store.add_order(db, "c", "kettle", 1)
print("pages:", web.my_orders(db, "c", {})["pages"])
END"""
FLOOR = {"path": "orders/web.py", "line": 12, "quote": "len(rows) // PAGE_SIZE"}
ONE_PAGE = {"command": PAGES, "prints": "pages: 1"}
NO_LIMIT = {"path": "orders/store.py", "line": 18, "quote": ".fetchall()"}

VISITS = """
def simulate(variables, rng):
    orders = [rng.randint(0, variables["most_orders"]) for _ in range(50)]
    return {"hidden": sum(n % variables["size"] for n in orders if n > variables["size"]) / 50}
"""
VARIABLES = [
    {"name": "most_orders", "meaning": "Orders of the busiest customer", "value": 60, "other": 22},
    {"name": "size", "meaning": "Orders on a page", "value": 20, "other": 5},
]

RUBRIC = "- Says how to run the tests (weight 3)\n- Is short"


def clue(evidence, stance="for", shows="It tells."):
    return {"stance": stance, "shows": shows} | evidence


def hypothesis(statement, *evidence, likelihood="high"):
    return Call(
        "propose_hypothesis", {"statement": statement, "likelihood": likelihood, "evidence": evidence}
    )


def modelled(source=VISITS, variables=VARIABLES, **fields):
    said = {"title": "Hidden orders", "variables": variables, "assumptions": ["Orders are uniform."]}
    return act({"simulation_model.py": source}, Call("declare_model", said | fields))


def marked(*marks, reason="As it reads."):
    given = [{"criterion": number, "reason": reason, "mark": mark} for number, mark in enumerate(marks, 1)]
    return act({}, Call("mark_criteria", {"marks": given}))


def planned(**fields):
    return act({}, Call("set_rubric", {"criteria": [{"text": "Is clear"}]} | fields))
