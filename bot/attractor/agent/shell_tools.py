"""Tools that run in the sandbox: the shell, and searches through git, which knows what is ignored."""

import os
import re
from typing import Annotated

from pydantic import AfterValidator, Field

from attractor.agent.file_tools import clip_line
from attractor.agent.tool import Arguments, Desk, Failed, Tool, ToolError

_SEARCH_SECONDS = 30
_MOST_MATCHES = 200
_SEARCH_BYTES = 400_000
_LONGEST_ARGUMENT = 100_000
_MOST_PATTERNS = 64
# Needs no repository, and enters submodules and other repositories in the checkout.
_ON_DISK = ("--no-index", "--exclude-standard")
_PLAIN = ("core.quotePath=false", "color.grep=never", "grep.fullName=false", "grep.column=false")
_ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def _argument(text: str) -> str:
    if "\0" in text or len(text.encode()) > _LONGEST_ARGUMENT:
        raise ValueError(f"it must hold no NUL and at most {_LONGEST_ARGUMENT:,} bytes")
    return text


_Argument = Annotated[str, AfterValidator(_argument)]


class Bash(Arguments):
    """Run a bash command in the working directory. Each command starts a new shell. Files in /tmp last
    between your commands."""

    command: _Argument
    timeout_seconds: int = Field(60, ge=1, le=600)


async def _bash(call: Bash, desk: Desk) -> str:
    seen = await desk.shell.run(["bash", "-c", call.command], call.timeout_seconds)
    if seen.exit_code is None:
        return Failed(f"{seen.output}\n[Killed after {call.timeout_seconds} s.]".lstrip("\n"))
    if seen.exit_code:
        return Failed(f"{seen.output}\n[Exit code {seen.exit_code}.]".lstrip("\n"))
    return seen.output if seen.output.strip() else "[No output.]"


class Glob(Arguments):
    """List the files whose paths match a pattern such as src/**/*.py."""

    pattern: _Argument


async def _glob(call: Glob, desk: Desk) -> str:
    return await _list(desk, _pathspecs(call.pattern, desk)) or "No file matches."


class Grep(Arguments):
    """Search the files for a Perl-style regular expression. Gives path:line:text."""

    pattern: _Argument
    path: _Argument = Field("", description="A file, a directory or a pattern such as *.py.")
    ignore_case: bool = False


async def _grep(call: Grep, desk: Desk) -> str:
    options = ["--ignore-case"] if call.ignore_case else []
    if not desk.shell.workspace.of_commit:
        options += _ON_DISK
    elif desk.shell.writable:
        # This also leaves out tracked files that .gitignore names, and those matter in a review.
        options.append("--untracked")
    paths = _pathspecs(call.path, desk)
    found = await _search(desk, "grep", "-nIP", *options, "-e", call.pattern, "--", *paths)
    if not found and not await _list(desk, paths):
        raise ToolError(f"No file matches the path {call.path}, so nothing was searched.")
    return found or "Nothing matches."


def _pathspecs(pattern: str, desk: Desk) -> list[str]:
    """A pattern with no slash matches at any depth. Git knows no {a,b}."""
    patterns = [pattern]
    while len(patterns) <= _MOST_PATTERNS and (found := _ALTERNATIVES.search(patterns[0])):
        first = patterns.pop(0)
        patterns += [first[: found.start()] + choice + first[found.end() :] for choice in found[1].split(",")]
    paths = [os.path.relpath(f"/{desk.files.relative(item)}", "/" / desk.files.start) for item in patterns]
    return [f":(glob){'**/' if '*' in path and '/' not in path else ''}{path}" for path in paths]


async def _list(desk: Desk, paths: list[str]) -> str:
    if desk.shell.workspace.of_commit:
        return await _search(desk, "ls-files", "--cached", "--others", "--exclude-standard", "--", *paths)
    return await _search(desk, "grep", *_ON_DISK, "--files-without-match", "-Pe", r"\A(?!)", "--", *paths)


async def _search(desk: Desk, *arguments: str) -> str:
    argv = ["git", *(part for setting in _PLAIN for part in ("-c", setting)), *arguments]
    ceiling = {"GIT_CEILING_DIRECTORIES": str(desk.files.shown_as.parent)}
    seen = await desk.shell.run(argv, _SEARCH_SECONDS, _SEARCH_BYTES, variables=ceiling)
    if seen.exit_code is None:
        raise ToolError("The search took too long. Narrow it.")
    if seen.exit_code > 1:
        raise ToolError(clip_line(seen.output.strip()) or "The search failed.")
    lines = seen.output.splitlines()
    shown = [line[:300] for line in lines[:_MOST_MATCHES]]
    if len(lines) > _MOST_MATCHES:
        shown.append("[There are more. Narrow the search.]")
    return "\n".join(shown)


BASH = Tool("bash", Bash, _bash, "run")
GLOB = Tool("glob", Glob, _glob)
GREP = Tool("grep", Grep, _grep)
