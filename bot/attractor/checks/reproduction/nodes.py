"""The node type, tool and prompt variable with which findings are reproduced."""

from collections.abc import Callable

from attractor.agent.tool import AnyTool
from attractor.checks.subject import Subject
from attractor.engine.nodes import NodeType, Visit


class Reproductions:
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
