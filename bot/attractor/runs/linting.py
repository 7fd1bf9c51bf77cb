"""Lints a pipeline as it would be run: with the registry, and with its child graphs in sight."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from attractor.engine.nodes import MAX_DEPTH, NodeType
from attractor.graph.lint import Declared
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
    structure: bool = False,
) -> Linted:
    try:
        pipeline = await locate(named, cwd, environment, extensions.transforms, settings_from)
    except Unreadable as error:
        return Linted(error.file, error.text, None, error.diagnostics)
    found = diagnostics_of(pipeline, registry.node_types(extensions), extensions, structure)
    return Linted(pipeline.file, pipeline.files[pipeline.path], pipeline.graph, found)


def diagnostics_of(
    pipeline: Pipeline, types: Mapping[str, NodeType], extensions: registry.Extensions, structure: bool
) -> list[Diagnostic]:
    found = [
        *pipeline.lint(types, extensions.lint_rules),
        *_children(pipeline, types, extensions, [pipeline.path], {pipeline.path}),
    ]
    if structure and all(item.severity != "error" for item in found):
        from attractor.runs.rigour import structure_of

        found += structure_of(pipeline, types, extensions.transforms)
    return sorted(found, key=lambda item: item.place)


def _children(
    parent: Pipeline,
    types: Mapping[str, Declared],
    extensions: registry.Extensions,
    above: list[str],
    seen: set[str],
) -> Iterator[Diagnostic]:
    """What would stop a child from running, placed at the node that runs it."""
    for node in parent.graph.nodes.values():
        file = parent.graph.child_file(node)
        path = beside(parent.path, file)
        if path in above or len(above) > MAX_DEPTH:
            cause = f"a graph that includes itself, or is nested more than {MAX_DEPTH} deep"
            yield Diagnostic.error(
                "child_cycle", node, f'"{node.id}" runs {file}, {cause}.', "Use a loop instead."
            )
        if not file or "$" in file or path in seen or len(above) > MAX_DEPTH:
            continue
        seen.add(path)
        try:
            child = Pipeline.load(parent.source, path, extensions.transforms)
            if child is None:
                message = f'"{node.id}" needs the child graph {file}, which is absent.'
                yield Diagnostic.warning(
                    "file_exists", node, message, "Add it, unless an earlier node writes it."
                )
                continue
            found = [
                *child.lint(types, extensions.lint_rules),
                *_children(child, types, extensions, [*above, path], seen),
            ]
        except Unreadable as error:
            found = error.diagnostics
        for item in found:
            if item.severity == "error" or item.rule == "file_exists":
                message = f"in {file}:{item.place.line}:{item.place.column}: {item.message}"
                yield replace(item, message=message, place=node.place, node=node.id, edge=None)
