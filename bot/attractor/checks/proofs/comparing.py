"""What test results show. Pure."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from attractor.checks.suites.layout import is_test
from attractor.checks.suites.results import Case, Results
from attractor.record.work import Expected

States = dict[str, dict[str, str]]

_MOST_NAMED = 10
_LONGEST_MESSAGE = 1_500
_UNSOUND = re.compile(
    r"SyntaxError|IndentationError|TabError|syntax error|command not found|(?:sh|\b\d+): [^\s:]+: not found\b"
)
_DETAIL = re.compile(r"\wError: (?:\[Errno \d+\] )?([^(\n]{12,})")
_FRAME = re.compile(r"^(\S+):\d+: in ", re.MULTILINE)
# For a feature these are the usual red, since what its tests use doesn't exist yet.
_LACKING = re.compile(
    r"ModuleNotFoundError|ImportError|NameError|ReferenceError|Cannot find (?:module|package)"
    r"|executable file not found|spawn(?:Sync)? \S+ ENOENT|_execute_child"
)


def cases_of(test: Expected, results: Results) -> dict[str, Case]:
    """A test may have many, as when it takes parameters."""
    if test.name in results.cases:
        return {test.name: results.cases[test.name]}
    for name in (test.name, re.split(r"::|\.| > ", test.name)[-1] or test.name):
        whole = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        found = {
            key: case for key, case in results.cases.items() if whole.search(key.removeprefix(case.file))
        }
        if found:
            return {key: case for key, case in found.items() if case.file == test.path} or found
    return {}


def states_of(tests: Iterable[Expected], results: Results) -> States:
    return {test.name: {key: case.state for key, case in cases_of(test, results).items()} for test in tests}


def passes(test: Expected, results: Results) -> bool:
    return {case.state for case in cases_of(test, results).values()} - {"skipped"} == {"passed"}


def not_red(test: Expected, results: Results, request: str, feature: bool) -> str | None:
    """Why the test doesn't count as failing for its stated reason. `request` is what was reported."""
    cases = cases_of(test, results)
    messages = [case.message for case in cases.values() if case.state == "failed"]
    broken = [case.message for case in (cases or results.cases).values() if case.state == "broken"]
    if results.exit_code is None:
        return f"{test.name} did not finish in time. A test of a hang must set a short limit of its own."
    if feature and broken:
        messages += broken
    elif broken and (cases or not messages):
        return (
            f"{test.name} could not be loaded or set up, and that is no red. If this error is the bug, "
            f"provoke it inside the test.\n{_end(broken[0])}"
        )
    if not messages:
        return f"{test.name} {_fared(cases)}." + ("" if cases else _seen(results))
    for message in messages:
        if (sign := _sign(message, feature)) and not _is_the_bug(sign, test, request):
            return f"{test.name} fails for a mistake or a missing tool, which is no red:\n{_end(message)}"
    if not any(_plain(test.fails_with) in _plain(message) for message in messages):
        return f'{test.name} fails, but not with "{test.fails_with}":\n{_end(messages[0])}'
    return None


def unusual_errors(tests: Iterable[Expected], results: Results, feature: bool) -> list[str]:
    """Those in these tests' failures that are a red only if they were reported."""
    cases = (case for test in tests for case in cases_of(test, results).values() if case.state == "failed")
    return sorted({sign[0] for case in cases if (sign := _sign(case.message, feature))})


def _sign(message: str, feature: bool) -> re.Match[str] | None:
    return _UNSOUND.search(message) or (None if feature else _LACKING.search(message))


def _is_the_bug(sign: re.Match[str], test: Expected, request: str) -> bool:
    """It was reported, by its name or its words, or it is a slip that only the product can have made."""
    details = (_plain(text) for text in _DETAIL.findall(sign.string))
    if sign[0] in request or any(detail in _plain(request) for detail in details):
        return True
    *_, raised_in = test.path, *_FRAME.findall(sign.string)
    return sign[0] == "NameError" and raised_in != test.path and not is_test(raised_in)


def not_green(tests: Iterable[Expected], at_base: States, results: Results) -> Iterator[str]:
    """Every case that ran at the base must now pass, so one can't be made to vanish."""
    for test in tests:
        cases = cases_of(test, results)
        owed = [key for key, state in at_base.get(test.name, {}).items() if state in ("passed", "failed")]
        wrong = [key for key, case in cases.items() if case.state in ("failed", "broken")]
        if wrong := wrong or [key for key in owed if state_in(results, key) != "passed"]:
            yield described(wrong, results)
        elif not passes(test, results):
            yield f"{test.name} {_fared(cases)}."


def suspects(before: Results, after: Results, files: Collection[str] | None) -> list[str]:
    """The cases that passed and no longer do, and new ones that fail. `after` may be of only some `files`."""
    lost = [
        key
        for key, case in before.cases.items()
        if case.state == "passed" != state_in(after, key)
        and (files is None or case.file in files or key in after.cases)
    ]
    return lost + [
        key
        for key in after.cases
        if fails(after, key) and not fails(before, key) and state_in(before, key) != "passed"
    ]


def state_in(results: Results, key: str) -> str:
    return results.cases[key].state if key in results.cases else "absent"


def ran(results: Results) -> bool:
    return any(case.state in ("passed", "failed") for case in results.cases.values())


def fails(results: Results, key: str) -> bool:
    return state_in(results, key) in ("failed", "broken")


def described(keys: list[str], results: Results) -> str:
    """For a model. Only the first few come with their messages."""
    lines = []
    for number, key in enumerate(keys[:_MOST_NAMED]):
        case = results.cases.get(key)
        message = f"\n{_end(case.message)}" if case and case.message and number < 3 else ""
        lines.append(f"{key} {_fared({key: case} if case else {})}.{message}")
    return "\n".join(lines) + (f"\nAnd {len(keys) - _MOST_NAMED} more." if len(keys) > _MOST_NAMED else "")


def listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(f"`{name.replace('`', '')}`" for name in names[:_MOST_NAMED]) + more


def _fared(cases: Mapping[str, Case]) -> str:
    states = {case.state for case in cases.values()}
    words = {
        "failed": "fails",
        "broken": "can't be loaded or set up",
        "passed": "passes",
        "skipped": "is skipped",
    }
    return next(
        (word for state, word in words.items() if state in states), "was not reported by the test runner"
    )


def _seen(results: Results) -> str:
    if results.cases:
        return f" It reported {listed(list(results.cases)[::-1])}."
    return f" It printed:\n{_end(results.output)}"


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _end(text: str) -> str:
    half = _LONGEST_MESSAGE // 2
    return text.strip() if len(text) <= _LONGEST_MESSAGE else f"{text[:half]}\n[…]\n{text[-half:]}".strip()
