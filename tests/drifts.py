"""A small project whose README has drifted, and scripts for the models that review it."""

import re

from tests.standins.models import Call, Say

CLAIM = "`connect` gives up after 10 seconds."
README = f"# Widgets\n\n{CLAIM}\n\nCall `close_pool` at the end.\n"
TRUE_README = README.replace("10", "30")
CLIENT = "TIMEOUT = 30\n\n\ndef connect(host):\n    return host, TIMEOUT\n"
PROJECT = {
    "README.md": README,
    "docs/colours.md": "# Colours\n\n`paint` takes a hue.\n",
    "client.py": CLIENT,
    "brush.py": "def paint(hue):\n    return hue\n",
}
DONE = Call("report_outcome", {"status": "success"})
FAILED = Say(calls=[Call("report_outcome", {"status": "fail", "notes": "It got lost."})])


def drifted(**fields):
    usual = {"path": "README.md", "line": 3, "quote": CLAIM, "severity": "medium"}
    against = {"against_path": "client.py", "against_line": 1, "against_quote": "TIMEOUT = 30"}
    words = {"title": "The timeout is 30 seconds", "body": "It waits for 30."}
    return Call("report_drift", usual | against | words | fields)


def role(request):
    return "read" if "report_drift" in request.tools else "second_look"


def shown(request):
    return re.findall(r"^Document (\S+)", request.prompt, re.MULTILINE)


def read(models):
    """The documents that readers were given, in order. It forgets the requests so far."""
    paths = [path for request in models.requests if not request.turn for path in shown(request)]
    models.requests.clear()
    return paths


def notices_the_claim(request):
    found = re.search(rf"^(\d+)\t{re.escape(CLAIM)}$", request.prompt, re.MULTILINE)
    return [drifted(line=int(found[1]), path=shown(request)[0])] if found else []


def refutes(request):
    names = re.findall(r"^Finding (\w+)", request.prompt, re.MULTILINE)
    return [Call("drop_finding", {"id": name, "reason": "An override makes it true."}) for name in names]


def script(read=notices_the_claim, second_look=()):
    """Each role makes these calls and then finishes. It may be a function, or a reply for every turn."""

    def answer(request):
        own = {"read": read, "second_look": second_look}[role(request)]
        own = own(request) if callable(own) else own
        if not isinstance(own, list | tuple):
            return own
        return Say(calls=[DONE] if request.turn else [*own, DONE])

    return answer
