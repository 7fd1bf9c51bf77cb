"""Finds a pipeline by name: the repository's own, or else a shipped one."""

import json
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from attractor.graph.build import build_graph
from attractor.graph.lint import Declared, lint
from attractor.graph.model import Graph, GraphError
from attractor.record.faults import Fault, did_you_mean
from attractor.record.secrets import Secrets
from attractor.runs.trusted import OWN_PIPELINES

SHIPPED = Path(__file__).parent.parent / "pipelines"


@dataclass(frozen=True)
class Pipeline:
    name: str
    file: str
    """Its name in messages."""
    graph: Graph
    sources: dict[str, str]
    """The graph's file, and every file that it refers to."""

    @classmethod
    def named(cls, name: str, own: Mapping[str, str]) -> "Pipeline":
        """Files are looked up one by one, so a repository can replace a single prompt."""
        sources = {}

        def read(path: str) -> str | None:
            path = posixpath.normpath(path)
            if path in own:
                sources[path] = own[path]
            elif not path.startswith(("/", "..")) and (SHIPPED / path).is_file():
                sources[path] = (SHIPPED / path).read_text(encoding="utf-8")
            return sources.get(path)

        name = name.removesuffix(".dot")
        path = f"{name}.dot"
        source = read(path)
        if source is None:
            files = [*own, *(file.name for file in SHIPPED.iterdir())]
            known = [file.removesuffix(".dot") for file in files if file.endswith(".dot")]
            hint = did_you_mean(name, known) or f" Add {OWN_PIPELINES}/{path} on the default branch."
            raise Fault(f'There is no pipeline "{name}".{hint}')
        file = f"{OWN_PIPELINES}/{path}" if path in own else path
        graph = build_graph(source, file, lambda other: read(posixpath.join(posixpath.dirname(path), other)))
        return cls(name, file, graph, sources)

    def check(self, node_types: Mapping[str, Declared]) -> list[str]:
        """Raises on an error, and gives the warnings."""
        found = lint(self.graph, node_types)
        # Nothing can add an absent prompt later, since prompts come from a commit.
        if errors := [item for item in found if item.severity == "error" or item.rule == "file_exists"]:
            raise GraphError(self.file, errors)
        return [item.describe(self.file) for item in found]

    def pin(self, directory: Path, secrets: Secrets) -> None:
        """Keeps the exact text in the run's directory, since the journal has meaning only beside it."""
        files = {path: secrets.redact(text) for path, text in self.sources.items()}
        pinned = {"version": 1, "graph": f"{self.name}.dot", "files": files}
        (directory / "pipeline.json").write_text(json.dumps(pinned, indent=1))
