"""The generated pull request, and what the scripted models say of it."""

from scripts.benchmarks.prompt import DONE, FINISH, hunks_in, lens_of
from tests.standins.models import Call, Say

TITLE = "Apply discounts to totals"
DESCRIPTION = "Each total now takes the order's discount into account, and is rounded to cents."
FINDING = "A discount above the subtotal makes the total negative"

_FUNCTIONS = 12
_CHANGED_FUNCTIONS = (2, 9)
_EXPLANATION = "Nothing bounds the discount, so a voucher worth more than the order gives a total below zero."


def commit_change(hub, files, repository_files, new_lines=0):
    """Makes the branch `change`. Each of its files has two hunks, and each hunk is +3 -1."""
    others = {f"lib/part_{n // 200}/unit_{n}.py": _module(n, 1) for n in range(repository_files - files)}
    if files > 10 or new_lines:
        others[".github/attractor.yml"] = "budget: {usd: 100}\n"  # so that all of it is read
    hub.commit("main", others | {_path(n): _module(n, _FUNCTIONS) for n in range(files)}, "Add the shop")
    changed = {_path(n): _module(n, _FUNCTIONS, _CHANGED_FUNCTIONS) for n in range(files)}
    if new_lines:
        changed["shop/rates.py"] = "".join(
            f"total_2_rate_{n} = rate({n}, 'standard')\n" for n in range(new_lines)
        )
    hub.commit("change", changed, TITLE)


def _path(number):
    return f"shop/orders_{number}.py"


def _module(number, functions, changed=()):
    parts = [f'"""Totals for region {number}."""\n']
    for index in range(functions):
        ending = (
            ["amount -= order.discount", "amount = round(amount, 2)", f"return amount + fee_{index}"]
            if index in changed
            else ["return amount"]
        )
        body = [f"fee_{index} = order.fees[{index}]", "amount = sum(order.prices)", *ending]
        parts.append(f"def total_{index}(order):\n" + "".join(f"    {line}\n" for line in body))
    return "\n\n".join(parts)


def our_model(request):
    """One reviewer reads, searches and reports two findings. The rest, and the second look, just finish."""
    if lens_of(request) != "bugs" or request.turn > 1:
        return DONE
    hunks = hunks_in(request.prompt)
    if request.turn == 0:
        return Say(calls=[Call("read_file", {"path": hunks[0].path}), Call("grep", {"pattern": "total_2"})])
    if not all("total_2" in result for result in request.results):
        raise AssertionError(f"A tool did not give what the checkout holds: {request.results}")
    return Say(calls=[*map(_finding, (hunks[0], hunks[-1])), FINISH])


def _finding(hunk):
    line = min(hunk.added)
    place = {"path": hunk.path, "line": line, "quote": hunk.lines[line]}
    return Call("report_finding", place | {"severity": "medium", "title": FINDING, "body": _EXPLANATION})


def peer_model(request):
    """As many findings, in the YAML that PR-Agent asks for."""
    if "order.discount" not in request.prompt:
        raise AssertionError("PR-Agent's prompt lacks the diff.")
    line = _module(0, _FUNCTIONS, _CHANGED_FUNCTIONS).split("\n").index("    amount -= order.discount") + 1
    issues = "".join(
        f"    - relevant_file: {_path(number)}\n"
        f"      issue_header: {FINDING}\n"
        f"      issue_content: {_EXPLANATION}\n"
        f"      start_line: {line}\n"
        f"      end_line: {line}\n"
        for number in (0, 1)
    )
    return Say(
        "review:\n  estimated_effort_to_review_[1-5]: 2\n  relevant_tests: 'No'\n"
        f"  key_issues_to_review:\n{issues}  security_concerns: 'No'\n"
    )
