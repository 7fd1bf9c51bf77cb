"""Refuses a run for whatever can be known before its first node."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from attractor.engine.nodes import NodeType
from attractor.graph.model import Node
from attractor.graph.params import required_params
from attractor.graph.variables import variables_in
from attractor.record.events import Notice
from attractor.record.faults import Fault, did_you_mean
from attractor.runs.children import known_children, needs_param, place_of
from attractor.runs.models import Models, unknown_roles
from attractor.runs.pipelines import Pipeline
from attractor.runs.plan import Plan
from attractor.runs.sources import Folder, Shelf
from attractor.workers.coding import is_optional
from attractor.workers.programs.choice import PROGRAMS, asks_a_model, worker_of
from attractor.workers.programs.clearance import Programs

_MOST_WARNINGS = 5
_NEED_THE_CHECKOUT = ("must_write", "isolation", "attachments_inline", "attachments_ref")


@dataclass(frozen=True)
class Cleared:
    children: list[Pipeline]
    nodes: list[Node]
    """Those that can be reached, in the graph and in those children."""
    needs_checkout: bool


def preflight(plan: Plan, types: Mapping[str, NodeType], models: Models) -> Cleared:
    root, extensions = plan.pipeline, plan.extensions
    warnings = [item.describe(root.file) for item in root.check(types, extensions.lint_rules)]
    children, unknown = known_children(root, extensions.transforms)
    for child in children:
        warnings += [item.describe(child.file) for item in child.check(types, extensions.lint_rules)]
    if plan.choices.review and root.graph.of_type("review.diff"):
        warnings += unknown_roles(root.reachable, plan.trusted.settings, Shelf(plan.trusted.files))
        warnings += _untold(plan)
    elif not plan.choices.review:
        warnings += _unused_params(plan, [root, *children])
    nodes = [node for pipeline in (root, *children) for node in pipeline.reachable]
    if not plan.choices.simulate:
        if problems := [*_missing_params(plan, children), *_missing_files(plan, [root, *children], unknown)]:
            raise Fault("\n".join(problems))
        replaced = {kind.name for kind in extensions.node_types}
        optional = [node for node in nodes if asks_a_model(node) and is_optional(node)]
        left_out = [node for node in optional if not plan.replay and models.is_left_out(node)]
        if len(left_out) == len(optional):
            left_out = []  # with none of them, nothing would be done
        for graph, node in ((one.graph, node) for one in (root, *children) for node in one.reachable):
            if not asks_a_model(node) or node.type in replaced or node in left_out:
                continue
            if (worker := worker_of(graph, node, plan.choices.worker)) in PROGRAMS:
                programs_of(plan, models).clear(graph, node, worker)
            elif not plan.replay:
                models.check(node, plan.cwd)
    for warning in warnings[:_MOST_WARNINGS]:
        plan.emit(Notice(warning))
    if len(warnings) > _MOST_WARNINGS:
        plan.emit(Notice(f"and {len(warnings) - _MOST_WARNINGS} more, which `attractor lint` lists."))
    needs = bool(unknown) or any(needs_checkout(node, types) for node in nodes)
    return Cleared(children, nodes, needs and not plan.choices.simulate)


def programs_of(plan: Plan, models: Models) -> Programs:
    forbidden = ""
    if not plan.choices.may_run_code:
        forbidden = "which runs commands, and a fork's code is never run. Use the worker coding-agent."
    elif not plan.sandboxed:
        forbidden = "which runs only in the sandbox. Leave out --no-sandbox, or use the worker coding-agent."
    elif plan.replay:
        forbidden = "which can't be given recorded replies. Use the worker coding-agent."
    return Programs(models.endpoint, plan.environment, plan.cwd, forbidden, bool(plan.trusted.settings.setup))


def needs_checkout(node: Node, types: Mapping[str, NodeType]) -> bool:
    weighs_branches = node.type == "parallel.fan_in" and asks_a_model(node)
    return (
        types[node.type].uses_checkout or weighs_branches or any(map(node.attributes.get, _NEED_THE_CHECKOUT))
    )


def _missing_params(plan: Plan, children: list[Pipeline]) -> Iterator[str]:
    pipelines = [plan.pipeline, *children]
    for pipeline in pipelines:
        # What a graph around it mentions may be set on the way, and is checked when the child is entered.
        around = [] if pipeline is plan.pipeline else [other for other in pipelines if other is not pipeline]
        for name in required_params(pipeline.graph):
            if name not in plan.params and not any(_mentions(other, name) for other in around):
                yield needs_param(pipeline, name)


def _unused_params(plan: Plan, pipelines: list[Pipeline]) -> Iterator[str]:
    for name in plan.params.keys() - {"goal"}:
        if not any(_mentions(pipeline, name) for pipeline in pipelines):
            used = {
                found
                for pipeline in pipelines
                for text in pipeline.files.values()
                for found in variables_in(text)
            }
            if hint := did_you_mean(name, used - plan.params.keys()):
                yield f'Nothing names the param "{name}".{hint}'


def _untold(plan: Plan) -> Iterator[str]:
    """A repository's own prompts may be older than what a review has to tell its reviewers."""
    scope, settings = plan.subject.scope, plan.trusted.settings.review
    needed = {
        "review.history": (scope.earlier, "what has been posted already"),
        "review.instructions": (settings.instructions or settings.language, "your instructions and language"),
    }
    for name, (there, what) in needed.items():
        if there and not _mentions(plan.pipeline, name):
            yield f"No prompt names ${{{name}}}, so reviewers are not told {what}. Add it to their brief."


def _mentions(pipeline: Pipeline, name: str) -> bool:
    return any(re.search(rf"\b{re.escape(name)}\b", text) for text in pipeline.files.values())


def _missing_files(
    plan: Plan, pipelines: list[Pipeline], unknown: list[tuple[Pipeline, Node]]
) -> Iterator[str]:
    for pipeline in pipelines:
        for node in pipeline.reachable:
            for file in node.absent_files:
                yield _absent(pipeline, node, file)
    for pipeline, node in unknown:
        file = pipeline.graph.child_file(node)
        # A file that the run is to write is named somewhere else too.
        name = posixpath.basename(file)
        others = (other for other in pipeline.graph.nodes.values() if not pipeline.graph.child_file(other))
        written = any(name in value for other in others for value in other.attributes.values())
        if "$" not in file and not written and Folder.around(plan.cwd, plan.cwd).read(file) is None:
            yield _absent(pipeline, node, file)


def _absent(pipeline: Pipeline, node: Node, file: str) -> str:
    place = place_of(pipeline, node)
    return f'{place}: "{node.id}" needs {file}, which is absent or outside the project. Add it there.'
