"""Tools that run in the sandbox: the shell, and searches through git, which knows what is ignored."""

from typing import Annotated

from pydantic import AfterValidator, Field

from attractor.agent.file_tools import clip_line
from attractor.agent.tool import Arguments, Desk, Tool, ToolError

_SEARCH_SECONDS = 30
_MOST_MATCHES = 200
_SEARCH_BYTES = 400_000
_LONGEST_ARGUMENT = 100_000


def _argument(text: str) -> str:
    if "\0" in text or len(text.encode()) > _LONGEST_ARGUMENT:
        raise ValueError(f"it must hold no NUL and at most {_LONGEST_ARGUMENT:,} bytes")
    return text


_Argument = Annotated[str, AfterValidator(_argument)]


class Bash(Arguments):
    """Run a bash command at the root of the checkout, with no network. Each command starts a new shell.
    Files in /tmp last between your commands."""

    command: _Argument
    timeout_seconds: int = Field(60, ge=1, le=600)


async def _bash(call: Bash, desk: Desk) -> str:
    seen = await desk.shell.run(["bash", "-c", call.command], call.timeout_seconds)
    if seen.exit_code is None:
        return f"{seen.output}\n[Killed after {call.timeout_seconds} s.]".lstrip("\n")
    if seen.exit_code:
        return f"{seen.output}\n[Exit code {seen.exit_code}.]".lstrip("\n")
    return seen.output if seen.output.strip() else "[No output.]"


class Glob(Arguments):
    """List the files whose paths match a pattern such as src/**/*.py."""

    pattern: _Argument


async def _glob(call: Glob, desk: Desk) -> str:
    pattern = f":(glob){desk.files.relative(call.pattern)}"
    return await _search(desk, "ls-files", "--cached", "--others", "--exclude-standard", "--", pattern)


class Grep(Arguments):
    """Search the files for a Perl-style regular expression. Gives path:line:text."""

    pattern: _Argument
    path: _Argument = Field("", description="A file, a directory or a pattern such as *.py.")
    ignore_case: bool = False


async def _grep(call: Grep, desk: Desk) -> str:
    # --untracked also leaves out tracked files that .gitignore names, and those matter in a review.
    options = ["--untracked"] if desk.shell.writable else []
    options += ["--ignore-case"] if call.ignore_case else []
    return await _search(
        desk, "grep", "-nIP", *options, "-e", call.pattern, "--", desk.files.relative(call.path)
    )


async def _search(desk: Desk, *arguments: str) -> str:
    seen = await desk.shell.run(
        ["git", "-c", "core.quotePath=false", *arguments], _SEARCH_SECONDS, _SEARCH_BYTES
    )
    if seen.exit_code is None:
        raise ToolError("The search took too long. Narrow it.")
    if seen.exit_code > 1:
        raise ToolError(clip_line(seen.output.strip()) or "The search failed.")
    lines = seen.output.splitlines()
    shown = [line[:300] for line in lines[:_MOST_MATCHES]]
    if len(lines) > _MOST_MATCHES:
        shown.append("[There are more. Narrow the search.]")
    return "\n".join(shown) or "Nothing matches."


BASH = Tool("bash", Bash, _bash, "run")
GLOB = Tool("glob", Glob, _glob)
GREP = Tool("grep", Grep, _grep)
