"""Reads JUnit XML."""

import posixpath
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from attractor.checks.suites.results import Case, Named, State

# JUnit's own <error> is any exception but an assertion. Only pytest's says when it happened.
_NEVER_RAN = re.compile(r"collection failure|failed on (setup|teardown)|test (setup|teardown) failure")
_SET_UP = re.compile(r"\bat \S+\.(invokeBefore(Each|All)|setUp|before(Each|All|Class)?)\w*\(")
_PYTEST_TRACE = re.compile(r"^(?:E .*|\S+:\d+: .*)$", re.M)


class _WithoutEntities(ElementTree.TreeBuilder):
    def doctype(self, name: str, public: str | None, system: str | None) -> None:
        raise ValueError("a document type could declare entities")


def junit_cases(text: str, root: str) -> Iterator[Named]:
    parser, text = ElementTree.XMLParser(target=_WithoutEntities()), text.lstrip("\ufeff \r\n")
    # Expat reads to the end of what it is fed, even after a refusal.
    declared = text.find("<!ENTITY") + 1
    try:
        parser.feed(text[:declared])
        parser.feed(text[declared:])
        pending = [(parser.close(), "")]
    except (ElementTree.ParseError, ValueError):
        return
    while pending:
        element, suite = pending.pop()
        if element.tag == "testcase":
            yield _named(element, suite, root)
        else:
            suite = element.get("name", suite) if element.tag == "testsuite" else suite
            pending += [(child, suite) for child in reversed(element)]


def _named(test: Element, suite: str, root: str) -> Named:
    owner, name = test.get("classname", ""), test.get("name", "")
    file = test.get("file", "").removeprefix(f"{root}/")
    file = "" if not file or file.startswith(("/", "../")) else posixpath.normpath(file)
    # Surefire names a suite after whichever of its nested classes ran last.
    place = [] if suite.partition("$")[0] in (owner.partition("$")[0], "pytest") else [suite]
    parts = dict.fromkeys(part.replace(f"{root}/", "") for part in (*place, owner, name) if part)
    state, message = _outcome(test)
    return "::".join(parts), Case(state=state, message=message, file=file)


def _outcome(test: Element) -> tuple[State, str]:
    problem = next((child for child in test if child.tag in ("failure", "error")), None)
    if problem is None:
        skipped = test.find("skipped") is not None or test.get("status") in ("notrun", "skipped", "disabled")
        return "skipped" if skipped else "passed", ""
    said, trace = problem.get("message", ""), problem.text or ""
    unready = (
        _NEVER_RAN.match(said) or _SET_UP.search(trace) or test.get("name") in ("", "initializationError")
    )
    if re.search(r"^E ", trace, re.M):
        trace = "\n".join(_PYTEST_TRACE.findall(trace))
    heading = ": ".join(filter(None, (problem.get("type"), said)))
    return "broken" if unready else "failed", trace if heading in trace else f"{heading}\n{trace}"
