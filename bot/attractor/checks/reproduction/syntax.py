"""Says whether a file parses. None of its code is run."""

import json
import posixpath
import shlex
import tomllib
import warnings
from collections.abc import Callable
from contextlib import suppress

from attractor.checks.reproduction.outputs import Seen
from attractor.workspace.checkout import Workspace

_SECONDS = 20
_LONGEST_IN_PROCESS = 500_000
_TYPESCRIPT = """
const ts = require("typescript"), text = require("fs").readFileSync(0, "utf8");
const file = ts.createSourceFile(process.argv[1], text, ts.ScriptTarget.Latest);
for (const one of file.parseDiagnostics) console.log(ts.flattenDiagnosticMessageText(one.messageText, " "));
process.exitCode = file.parseDiagnostics.length ? 1 : 0;
"""
_COMMONJS, _MODULE = (f"node --input-type={kind} --check" for kind in ("commonjs", "module"))
_TYPED, _WITH_JSX = (f"node -e {shlex.quote(_TYPESCRIPT)} file.{suffix}" for suffix in ("ts", "tsx"))
# Each reads standard input. A file parses if any of its language's checkers accepts it.
_CHECKERS = {
    ".js": (_COMMONJS, _MODULE),
    ".cjs": (_COMMONJS,),
    ".mjs": (_MODULE,),
    **dict.fromkeys((".ts", ".cts", ".mts"), (_TYPED,)),
    **dict.fromkeys((".tsx", ".jsx"), (_WITH_JSX,)),
    **dict.fromkeys((".sh", ".bash"), ("bash -O extglob -n",)),
    ".go": ("gofmt -e >/dev/null",),
    ".rs": ("cd /; rustfmt --edition 2021 >/dev/null",),
    ".rb": ("ruby -c",),
    ".php": ("php -l",),
}


def _python(text: str) -> None:
    with warnings.catch_warnings(action="ignore"):
        compile(text, "file", "exec", dont_inherit=True)


def _yaml(text: str) -> None:
    from ruamel.yaml import YAML

    try:
        with warnings.catch_warnings(action="ignore"):
            list(YAML(typ="safe", pure=True).compose_all(text))
    except Exception as error:  # it also refuses text with a failed assertion
        raise ValueError(error) from None


_PARSERS: dict[str, Callable[[str], object]] = {
    ".py": _python,
    ".pyi": _python,
    ".json": json.loads,
    ".toml": tomllib.loads,
    ".yml": _yaml,
    ".yaml": _yaml,
}


async def parse(path: str, text: str, workspace: Workspace | None) -> Seen | None:
    """None if there is no telling. Without a workspace, no program is started."""
    suffix = posixpath.splitext(path)[1].lower()
    if suffix in _PARSERS and len(text) <= _LONGEST_IN_PROCESS:
        with suppress(RecursionError, MemoryError):
            try:
                _PARSERS[suffix](text)
            except (SyntaxError, ValueError) as error:
                return Seen(1, str(error))
            return Seen(0, "")
    if workspace is None or suffix not in _CHECKERS:
        return None
    async with workspace.shell(writable=False) as shell:
        for checker in _CHECKERS[suffix]:
            seen = await shell.run(["sh", "-c", checker], _SECONDS, stdin=text.encode())
            if not seen.exit_code:
                break
    return None if seen.exit_code is None else Seen(seen.exit_code, seen.output)
