"""Tools that read and edit files."""

from pydantic import Field

from attractor.agent.tool import Arguments, Desk, Tool, ToolError
from attractor.workspace.process import MAX_OUTPUT_BYTES

LINE_CUT = " [line cut]"
_LONGEST_LINE = 10_000


def lines_of(text: str) -> list[str]:
    """Lines as git counts them. str.splitlines also breaks at form feeds and the like."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def clip_line(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + LINE_CUT


class ReadFile(Arguments):
    """Read a text file. Each line is shown after its number and a tab."""

    path: str
    offset: int = Field(1, ge=0, description="The first line to show.")
    limit: int = Field(400, ge=1, description="How many lines.")


async def _read_file(call: ReadFile, desk: Desk) -> str:
    content = desk.files.read(call.path)
    if b"\0" in content[:8000]:
        raise ToolError(f"{call.path} is a binary file of {len(content):,} bytes.")
    lines = lines_of(content.decode("utf-8-sig", errors="replace"))
    first = max(call.offset, 1)
    if first > len(lines):
        return f"{call.path} has {len(lines)} lines."
    shown, size = [], 0
    for number, line in enumerate(lines[first - 1 : first - 1 + call.limit], first):
        shown.append(f"{number}\t{clip_line(line)}")
        if (size := size + len(shown[-1])) > MAX_OUTPUT_BYTES:
            break
    if (following := first + len(shown)) <= len(lines):
        shown.append(f"[The file has {len(lines)} lines. Go on with offset={following}.]")
    return "\n".join(shown)


class WriteFile(Arguments):
    """Create a file, or replace all of its content."""

    path: str
    content: str


async def _write_file(call: WriteFile, desk: Desk) -> str:
    desk.files.write(call.path, call.content.encode())
    return f"Wrote {call.path}."


class EditFile(Arguments):
    """Replace exact text in a file. old_string must occur once, unless replace_all is true."""

    path: str
    old_string: str = Field(min_length=1)
    new_string: str
    replace_all: bool = False


async def _edit_file(call: EditFile, desk: Desk) -> str:
    content = desk.files.read(call.path)
    old, new = call.old_string.encode(), call.new_string.encode()
    if 0 < content.count(b"\r\n") == content.count(b"\n"):
        # read_file shows no carriage returns, so the model writes none.
        old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
    found = content.count(old)
    if found == 0:
        raise ToolError(f"old_string is not in {call.path}. Read the file, and copy the text exactly.")
    if found > 1 and not call.replace_all:
        raise ToolError(f"old_string is in {call.path} {found} times. Include more of the lines around it.")
    desk.files.write(call.path, content.replace(old, new))
    return f"Edited {call.path}."


READ_FILE = Tool("read_file", ReadFile, _read_file)
WRITE_FILE = Tool("write_file", WriteFile, _write_file, "write")
EDIT_FILE = Tool("edit_file", EditFile, _edit_file, "write")
