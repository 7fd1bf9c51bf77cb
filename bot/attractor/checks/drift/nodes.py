"""The node types, tools and prompt variables of a drift review."""

from collections.abc import Callable

from attractor.agent.tool import AnyTool
from attractor.checks.subject import Subject
from attractor.engine.nodes import NodeType, Visit


class DriftChecks:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    @property
    def node_types(self) -> list[NodeType]:
        return []

    @property
    def tools(self) -> list[AnyTool]:
        return []

    @property
    def variables(self) -> dict[str, Callable[[Visit], str]]:
        return {}
