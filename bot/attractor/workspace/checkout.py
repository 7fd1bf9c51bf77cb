"""The tree that an agent works in, and the bounds on what runs there."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from attractor.workspace.files import Files
from attractor.workspace.process import MAX_OUTPUT_BYTES, Observation, observe
from attractor.workspace.sandbox import Mount, Sandbox, refusal


@dataclass(frozen=True)
class Workspace:
    files: Files
    environment: Mapping[str, str]
    """All the variables that a command gets."""
    sandbox: Sandbox | None
    mounts: Sequence[Mount] = ()

    @contextmanager
    def shell(self, writable: bool) -> Iterator["Shell"]:
        with TemporaryDirectory(prefix="attractor-", ignore_cleanup_errors=True) as scratch:
            yield Shell(self, Path(scratch), writable)

    async def probe(self) -> None:
        """Raises a fault, with the remedy, if commands can't run."""
        with self.shell(writable=False) as shell:
            await shell.probe()


@dataclass(frozen=True)
class Shell:
    """Commands that share one scratch directory."""

    workspace: Workspace
    scratch: Path
    writable: bool

    async def run(self, argv: Sequence[str], seconds: float, limit: int = MAX_OUTPUT_BYTES) -> Observation:
        observed = await self._observe(argv, seconds, limit)
        if observed.exit_code and observed.output.startswith("bwrap: "):
            await self.probe()  # the command itself may have printed that
        return observed

    async def probe(self) -> None:
        observed = await self._observe(["sh", "-c", ":"], 30, MAX_OUTPUT_BYTES)
        if observed.exit_code != 0:
            raise refusal(observed.output)

    async def _observe(self, argv: Sequence[str], seconds: float, limit: int) -> Observation:
        space = self.workspace
        if space.sandbox:
            checkout = Mount(space.files.root, space.files.shown_as)
            argv = [*space.sandbox.command(checkout, self.writable, self.scratch, space.mounts), *argv]
        # bubblewrap itself gets the clean environment too: inside, it is process 1, and /proc shows its own.
        return await observe(argv, space.files.root, space.environment, seconds, limit)
