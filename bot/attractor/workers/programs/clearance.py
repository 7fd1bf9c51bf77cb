"""Finds a node's program and its model, or says why the node can't run."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from attractor.graph.model import Graph, Node
from attractor.llm.model import Endpoint
from attractor.record.bounds import Bounds, allows, not_allowed
from attractor.record.faults import Fault
from attractor.workers.programs.choice import objections, setting
from attractor.workspace.checkout import DEPENDENCIES
from attractor.workspace.in_place import root_around, trusted_variables

_PROVIDERS = {
    "claude-cli": ("anthropic",),
    "codex-cli": ("openai",),
    "command": ("anthropic", "openai", "openai-compatible"),
}
_INSTALLED = {"claude-cli": ("claude", "@anthropic-ai/claude-code"), "codex-cli": ("codex", "@openai/codex")}
_BESIDE_CODEX = ("codex-code-mode-host", "../codex-package.json", "../codex-path", "../codex-resources")
_FIRST_WORD = re.compile(r"[a-zA-Z][\w.+-]*(?=\s+[^\s(]|$)")
_OF_THE_SHELL = re.compile(
    "case|cd|command|declare|eval|exec|exit|export|for|function|if|mapfile|pushd|read|readonly|set|shopt|source|"
    "time|trap|type|ulimit|umask|unset|until|while"
)


class Clearance(NamedTuple):
    worker: str
    endpoint: Endpoint
    program: Path | None
    """Where PATH has it. None for a command that the shell or the checkout supplies."""

    @property
    def installation(self) -> Iterator[Path]:
        """What the sandbox must show, and no more: a program may lie beside its user's credentials."""
        if self.program is None:
            return
        yield (real := self.program.resolve())
        if "node_modules" in real.parts:
            # The package's scope, since npm may put the binary in a package beside it.
            yield Path(*real.parts[: real.parts.index("node_modules") + 2])
        elif self.worker == "codex-cli":
            yield from filter(Path.exists, ((real.parent / name).resolve() for name in _BESIDE_CODEX))


@dataclass(frozen=True)
class Programs:
    """What a run knows that decides whether a program may work for it."""

    endpoint_of: Callable[[Node], Endpoint]
    environment: Mapping[str, str]
    cwd: Path
    forbidden: str = ""
    """Why no program may run at all, if so."""
    has_setup: bool = False
    """A command may then be installed later."""

    def clear(self, graph: Graph, node: Node, worker: str) -> Clearance:
        has = f'"{node.id}" has the worker {worker}'
        if self.forbidden:
            raise Fault(f"{has}, {self.forbidden}")
        if not allows(Bounds.of(self.environment), "workers"):
            raise Fault(f"{has}. {not_allowed('workers')}")
        for cause, remedy in objections(graph, node, worker):
            raise Fault(f"{cause} {remedy}")
        endpoint = self.endpoint_of(node)
        if endpoint.provider not in _PROVIDERS[worker]:
            forms = " or ".join(f"{provider}/NAME" for provider in _PROVIDERS[worker])
            raise Fault(
                f"{has}, which can't use {endpoint}. Give it a model written {forms}, or another worker."
            )
        name, package = _INSTALLED.get(worker) or (_first_word(setting(graph, node, "worker_command")), "")
        root = root_around(self.cwd.resolve(), self.environment)
        # A link in the checkout would choose which of this machine's files the sandbox is shown.
        found = name and shutil.which(name, path=trusted_variables(self.environment, root)["PATH"])
        if found:
            return Clearance(worker, endpoint, Path(found))
        if package:
            raise Fault(
                f"{has}, and `{name}` is not on PATH outside the checkout. "
                f"Install it: npm install --global {package}"
            )
        own = (str(root / place / bin) for place in DEPENDENCIES for bin in ("bin", ".bin"))
        path = ":".join([self.environment.get("PATH", ""), *own])
        if name and not self.has_setup and not shutil.which(name, path=path):
            raise Fault(f"{has}, and `{name}` is not on PATH. Install it, or correct worker_command.")
        return Clearance(worker, endpoint, None)


def _first_word(command: str) -> str:
    """Empty unless the command plainly begins with a program's name."""
    word = _FIRST_WORD.match(command)
    return word[0] if word and not _OF_THE_SHELL.fullmatch(word[0]) else ""
