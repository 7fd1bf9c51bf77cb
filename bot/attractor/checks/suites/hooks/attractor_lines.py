"""Reports, as LCOV, which statements of the project's modules run.

Each module is compiled with a call before each statement. A trace function would be slower, and the
project's own coverage tool or debugger would replace it.
"""

from __future__ import annotations

import ast
import builtins
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from typing import Any

_MARK = "__attractor_ran__"
_INSTALLED = {"site-packages", "dist-packages", "node_modules"}

# Tests replace this, and fake whole file systems.
_write = os.write


def install(root: str, reports: str) -> None:
    descriptor = os.open(f"{reports}/python-{os.getpid()}", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    owed: dict[str, bytes] = {}
    get_code = SourceFileLoader.get_code

    def ran(statement: str) -> None:
        if statement in owed:
            with suppress(OSError):
                _write(descriptor, owed.pop(statement, b""))

    def is_own(path: str) -> bool:
        return path.startswith(f"{root}/") and _INSTALLED.isdisjoint(path[len(root) :].split("/"))

    def announce(tree: ast.AST, path: str) -> dict[str, range]:
        path = path[len(root) + 1 :]
        spans = _mark(tree, path)
        owed.update((key, _record(path, span, 1)) for key, span in spans.items())
        lines = [line for span in spans.values() for line in span]
        with suppress(OSError):
            # A module with no statement has been loaded all the same.
            _write(descriptor, _record(path, lines, 0) if lines else _record(path, [1], 1))
        return spans

    def marked_code(loader: Any, name: str) -> Any:
        path = os.path.realpath(loader.path)
        if not is_own(path):
            return get_code(loader, name)
        tree = ast.parse(loader.get_data(loader.path), loader.path)
        announce(tree, path)
        return compile(ast.fix_missing_locations(tree), loader.path, "exec", dont_inherit=True)

    script = os.path.realpath(getattr(sys, "argv", [""])[0])
    if is_own(script) and script.endswith(".py"):
        with suppress(OSError, SyntaxError, ValueError), open(script, "rb") as source:  # noqa: PTH123
            spans = announce(ast.parse(source.read()), script)
            _trace_main({line: key for key, span in spans.items() for line in span}, ran)

    setattr(builtins, _MARK, ran)
    SourceFileLoader.get_code = marked_code  # type: ignore[method-assign, assignment]


def _trace_main(statements: dict[int, str], ran: Callable[[str], None]) -> None:
    """A script that is run by its path passes through no loader."""

    def trace(frame: Any, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename != frame.f_globals.get("__file__"):
            return None
        if event == "line":
            ran(statements.get(frame.f_lineno, ""))
        return trace if frame.f_globals.get("__name__") == "__main__" else None

    sys.settrace(trace)


def _mark(tree: ast.AST, path: str) -> dict[str, range]:
    """Gives the lines of each statement that it has put a call before."""
    spans = {}
    for node in list(ast.walk(tree)):
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if isinstance(block, list):
                marked: list[ast.stmt] = []
                setattr(node, field, marked)
                for statement in block:
                    if not _must_come_first(statement):
                        key = f"{path}:{statement.lineno}:{statement.col_offset}"
                        spans[key] = _span(statement)
                        call = ast.Call(ast.Name(_MARK, ast.Load()), [ast.Constant(key)], [])
                        marked.append(ast.copy_location(ast.Expr(call), statement))
                    marked.append(statement)
    return spans


def _must_come_first(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr):
        return type(statement.value).__name__ in ("Constant", "Str", "Ellipsis")
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _span(statement: ast.stmt) -> range:
    holds_others = hasattr(statement, "body") or hasattr(statement, "cases")
    last = None if holds_others else getattr(statement, "end_lineno", None)
    return range(statement.lineno, (last or statement.lineno) + 1)


def _record(path: str, lines: Any, count: int) -> bytes:
    return os.fsencode("".join([f"SF:{path}\n", *(f"DA:{line},{count}\n" for line in lines)]))
