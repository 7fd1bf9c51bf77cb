"""Finds out, before any work, whether this machine can confine a command."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from attractor.workspace.checkout import Workspace
from attractor.workspace.files import Files
from attractor.workspace.sandbox import Sandbox, clean_environment


async def probe_the_sandbox(environment: Mapping[str, str]) -> None:
    """Raises a fault, with the remedy, if it can't."""
    with TemporaryDirectory(prefix="attractor-") as name:
        empty = Path(name).resolve()
        sandbox = await Sandbox.on_this_machine(environment, []).sealed()
        await Workspace(Files(empty, empty), clean_environment(environment, ()), sandbox).probe()
