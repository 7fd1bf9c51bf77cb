"""Lints a pipeline as it would be run: with the registry, and with its child graphs in sight."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from attractor.graph.lint import lint
from attractor.graph.model import Diagnostic, Graph
from attractor.runs import registry
from attractor.runs.locate import Named, locate
from attractor.runs.pipelines import Pipeline, Unreadable
from attractor.runs.sources import beside


@dataclass(frozen=True)
class Linted:
    file: str
    text: str
    graph: Graph | None
    """None if the text could not be read as a graph."""
    diagnostics: list[Diagnostic]

    @property
    def errors(self) -> list[Diagnostic]:
        return [item for item in self.diagnostics if item.severity == "error"]


async def lint_pipeline(
    named: Named,
    cwd: Path,
    environment: Mapping[str, str],
    extensions: registry.Extensions,
    settings_from: str | None = None,
) -> Linted:
    try:
        pipeline = await locate(named, cwd, environment, extensions.transforms, settings_from)
    except Unreadable as error:
        return Linted(error.file, error.text, None, error.diagnostics)
    found = [
        *lint(pipeline.graph, registry.node_types(extensions), extensions.lint_rules),
        *_children(pipeline),
    ]
    return Linted(
        pipeline.file,
        pipeline.files[pipeline.path],
        pipeline.graph,
        sorted(found, key=lambda item: item.place),
    )


def _children(pipeline: Pipeline) -> list[Diagnostic]:
    found = []
    for node in pipeline.graph.nodes.values():
        file = pipeline.graph.child_file(node)
        if not file or "$" in file:
            continue
        if beside(pipeline.path, file) == pipeline.path:
            message, fix = f'"{node.id}" runs the graph that it is in.', "Use a loop instead."
            found.append(Diagnostic("child_cycle", "error", message, node.place, fix=fix, node=node.id))
        elif pipeline.source.read(beside(pipeline.path, file)) is None:
            message, fix = (
                f'"{node.id}" needs the child graph {file}, which is absent.',
                "Add it, unless an earlier node writes it.",
            )
            found.append(Diagnostic("file_exists", "warning", message, node.place, fix=fix, node=node.id))
    return found
