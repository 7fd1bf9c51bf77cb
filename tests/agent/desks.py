"""Calls tools without a model."""

import asyncio
import json

from attractor.agent.tool import Desk, ToolError
from attractor.workspace.checkout import Shell, Workspace
from attractor.workspace.files import Files


def desk_at(root, sandbox=None, **more):
    return Desk(
        Shell(Workspace(Files(root, root), {}, sandbox), root / ".scratch", True), None, "a#1", **more
    )


async def answer(tool, desk, **arguments):
    try:
        return await tool.call(json.dumps(arguments), desk)
    except ToolError as error:
        return f"Error: {error}"


def call(tool, desk, **arguments):
    return asyncio.run(answer(tool, desk, **arguments))


def put(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def tree(root):
    """Every file's bytes, and None for each empty directory."""
    paths = (path for path in root.rglob("*") if not (path.is_dir() and any(path.iterdir())))
    return {str(path.relative_to(root)): None if path.is_dir() else path.read_bytes() for path in paths}
