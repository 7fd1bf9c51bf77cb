"""Which model each node gets."""

from collections.abc import Callable, Mapping

from attractor.engine.nodes import Visit
from attractor.graph.model import Graph
from attractor.llm.metered import Metered
from attractor.llm.model import Endpoint, Model
from attractor.llm.providers import connect, find_endpoint
from attractor.runs.settings import Settings


class Models:
    """Every key is checked when this is made. An SDK is loaded only when a node first needs it."""

    def __init__(
        self, graph: Graph, settings: Settings, chosen: str | None, environment: Mapping[str, str]
    ) -> None:
        default = chosen or environment.get("ATTRACTOR_MODEL", "").strip() or settings.model
        self._endpoints: dict[str, Endpoint] = {}
        self._open: dict[Endpoint, Model] = {}
        for node in graph.of_type("codergen"):
            roles = (settings.models[role] for role in (node.id, *node.classes) if role in settings.models)
            self._endpoints[node.id] = find_endpoint(next(roles, default), environment)

    def __call__(self, visit: Visit) -> Model:
        endpoint = self._endpoints[visit.node.id]
        if endpoint not in self._open:
            self._open[endpoint] = Metered(connect(endpoint), endpoint, visit.run.budget)
        return self._open[endpoint]

    async def close(self) -> None:
        for model in self._open.values():
            await model.close()


ModelFor = Callable[[Visit], Model]


def unknown_roles(graph: Graph, settings: Settings) -> list[str]:
    roles = sorted({role for node in graph.of_type("codergen") for role in (node.id, *node.classes)})
    return [
        f'`models` names "{role}", which is no role in this pipeline. Its roles are {", ".join(roles)}.'
        for role in settings.models
        if role not in roles
    ]
