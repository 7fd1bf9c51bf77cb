"""The one place where node types and tools are put together."""

from collections.abc import Collection

from attractor.agent.builtin import CODING_TOOLS
from attractor.agent.tool import Power
from attractor.agent.verdict import REPORT_OUTCOME
from attractor.checks.findings import FindingTools
from attractor.checks.review import ReviewChecks
from attractor.engine.builtin import STRUCTURAL
from attractor.engine.nodes import NodeType
from attractor.runs.models import ModelFor
from attractor.workers.coding import CodingWorker
from attractor.workspace.checkout import Workspace


def node_types(
    workspace: Workspace,
    model_for: ModelFor,
    guidance: str,
    powers: Collection[Power],
    review: ReviewChecks,
    findings: FindingTools,
) -> dict[str, NodeType]:
    tools = {tool.name: tool for tool in (*CODING_TOOLS, *findings.tools, REPORT_OUTCOME)}
    worker = CodingWorker(workspace, tools, powers, model_for, review.variables, guidance)
    return {node_type.name: node_type for node_type in (*STRUCTURAL, worker.node_type, *review.node_types)}
