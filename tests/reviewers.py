"""A small pull request, and scripts for the models that review it."""

import re

from tests.standins.models import Call, Say

LINES = [f"value_{number} = {number}" for number in range(1, 121)]
BEFORE = "\n".join(LINES) + "\n"
AFTER = BEFORE.replace("value_5 = 5\n", "value_5 = 5 / 0\n")
DONE = Call("report_outcome", {"status": "success"})


def open_pull(hub, on_main=None, on_branch=None, **fields):
    """Changes line 5 of a 120-line file, so its one hunk shows lines 2 to 8."""
    hub.commit("main", {"app.py": BEFORE, **(on_main or {})})
    hub.commit("topic", {"app.py": AFTER, **(on_branch or {})})
    return hub.open_pull("topic", **fields)


def finding(line=5, last_line=None, **fields):
    quote = "\n".join(AFTER.split("\n")[line - 1 : last_line or line])
    defaults = {"severity": "high", "title": f"Fault{line}", "body": f"Input{line} breaks."}
    return Call("report_finding", {"path": "app.py", "line": line, "quote": quote, **defaults, **fields})


def role(request):
    lens = re.search(r"^Your lens is (\w+)", request.prompt, re.MULTILINE)
    return lens[1] if lens else "second_look"


def script(**turns):
    """For each role, its turns: lists of calls, replies, or functions of the request. Then it finishes."""

    def answer(request):
        own = turns.get(role(request), [])
        turn = own[request.turn] if request.turn < len(own) else [DONE]
        turn = turn(request) if callable(turn) else turn
        return Say(calls=turn) if isinstance(turn, list) else turn

    return answer


def results(models, of="bugs"):
    """Every tool result that one role was given."""
    return [text for request in models.requests if role(request) == of for text in request.results]


def drop(title, reason="A guard handles it."):
    def turn(request):
        found = re.search(rf"^Finding (\w+) .*: {title}$", request.prompt, re.MULTILINE)
        return [Call("drop_finding", {"id": found[1], "reason": reason}), DONE]

    return turn
