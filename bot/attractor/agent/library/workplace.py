"""Where an agent works, and whether its commands are confined."""

from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from attractor.agent.library.errors import error
from attractor.agent.library.toolset import Toolset
from attractor.record.faults import Fault
from attractor.workspace.checkout import Workspace
from attractor.workspace.files import Files
from attractor.workspace.in_place import in_place


@dataclass(frozen=True)
class _Bounded(Files):
    """All of a repository can be read, and only the agent's own directories in it written."""

    writable: tuple[Path, ...] = ()

    def objection(self, path: Path, writing: bool) -> str | None:
        if writing and not any((self.root / path).is_relative_to(one) for one in self.writable):
            return "is outside the working directory."
        return super().objection(path, writing)


async def open_workspace(
    stack: AsyncExitStack,
    directories: Sequence[Path],
    environment: Mapping[str, str],
    passed: Sequence[str],
    sessions: Path,
    toolset: Toolset,
    sandbox: bool,
) -> Workspace:
    """The first of `directories` is the working one. Without a sandbox, bash needs the caller's own word."""

    async def opened(sandboxed: bool) -> Workspace:
        first, *others = directories
        opening = in_place(first, environment, passed, [sessions], sandboxed, network=True, others=others)
        workspace = await stack.enter_async_context(opening)
        if sandboxed:
            await workspace.probe()
        return replace(workspace, files=_Bounded(**vars(workspace.files), writable=tuple(directories)))

    if sandbox and toolset.has("bash", "glob", "grep"):
        try:
            return await opened(sandboxed=True)
        except Fault as fault:
            if toolset.has("bash"):
                raise error(
                    "engine_unavailable",
                    f"bash can't be confined here. {str(fault).partition(' Work in a project')[0]}",
                    "Put that right, or leave bash out of tools, or let commands run unconfined with "
                    "create_agent(options, sandbox=False).",
                ) from None
    return await opened(sandboxed=False)
