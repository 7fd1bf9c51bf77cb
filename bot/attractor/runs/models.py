"""Which model each node gets."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from attractor.engine.nodes import Visit
from attractor.graph.model import Node
from attractor.graph.stylesheet import provider_of
from attractor.llm.fallback import Fallback, Standby
from attractor.llm.model import Endpoint, Model
from attractor.llm.providers import NAMES, NoKey, connect, default_model, find_endpoint, usual_model
from attractor.record.entries import Choices
from attractor.record.events import Notice
from attractor.record.faults import Fault, Outage
from attractor.runs.pipelines import Pipeline
from attractor.runs.settings import Settings
from attractor.runs.sources import Shelf
from attractor.workers.coding import is_optional
from attractor.workers.programs.choice import asks_a_model
from attractor.workspace.in_place import root_around

_COMPATIBLE = "openai-compatible"
_SERVES = {_COMPATIBLE: "openai", "azure": "openai", "bedrock": "anthropic", "vertex": "anthropic"}


class Models:
    """An SDK is loaded only when a node first needs it."""

    def __init__(self, settings: Settings, choices: Choices, environment: Mapping[str, str]) -> None:
        self._settings = settings
        self._choices = choices
        self._environment = environment
        self._open: dict[tuple[Endpoint, Endpoint | None], Model] = {}

    def __call__(self, visit: Visit) -> tuple[str, Model]:
        from attractor.llm.metered import Metered

        def metered(endpoint: Endpoint) -> Model:
            return Metered(connect(endpoint), endpoint, visit.run.budget)

        def tell(outage: Outage) -> None:
            visit.run.emit(Notice(f"{second} takes over from {first} for the rest of the run. {outage}"))

        pair = first, second = self.endpoint(visit.node), self.fallback(visit.node)
        if pair not in self._open:
            self._open[pair] = metered(first)
            if second and second != first:
                self._open[pair] = Fallback([self._open[pair], Standby(partial(metered, second))], tell)
        return str(first), self._open[pair]

    async def close(self) -> None:
        for model in self._open.values():
            await model.close()

    def endpoint(self, node: Node) -> Endpoint:
        """Raises a fault if the model can't be used, as for want of its key."""
        roles = (self._settings.models.get(role) for role in (node.id, *node.classes))
        if chosen := self._choices.only_model or next(filter(None, roles), None):
            return find_endpoint(chosen, self._environment)
        name, provider = (node.attributes.get(key, "").strip() for key in ("llm_model", "llm_provider"))
        if not name and (
            not provider or (is_optional(node) and _SERVES.get(_provider(self._default())) == provider)
        ):
            return find_endpoint(self._default(), self._environment)
        try:
            return find_endpoint(self._own(name, provider), self._environment)
        except Fault as fault:
            raise type(fault)(
                f'"{node.id}" names its own model. {fault} To use another for every node, add --only-model.'
            ) from None

    def fallback(self, node: Node) -> Endpoint | None:
        """Raises a fault if it can't be used, which is better learnt before an outage than in one."""
        named = (
            node.attributes.get("fallback_model", "").strip()
            or self._environment.get("ATTRACTOR_FALLBACK_MODEL", "").strip()
            or self._settings.fallback_model
        )
        if not named or self._choices.only_model:
            return None
        try:
            return find_endpoint(named, self._environment)
        except Fault as fault:
            raise Fault(f"The fallback model can't be used. {fault}") from None

    def is_left_out(self, node: Node) -> bool:
        try:
            return is_optional(node) and not self.endpoint(node)
        except NoKey:
            return True

    def check(self, node: Node, project: Path) -> None:
        for endpoint in filter(None, (self.endpoint(node), self.fallback(node))):
            endpoint.refuse_key_within([root_around(project.resolve(), self._environment)])

    def _default(self) -> str | None:
        choices = self._choices
        named = choices.model or self._environment.get("ATTRACTOR_MODEL", "").strip() or self._settings.model
        if choices.provider and choices.model and "/" not in choices.model:
            return f"{choices.provider}/{choices.model}"
        if choices.provider and not choices.model and _provider(named) != choices.provider:
            return usual_model(choices.provider)
        return named or default_model(self._environment)

    def _own(self, name: str, provider: str) -> str:
        default = self._default()
        if not name:
            return default if default and _provider(default) == provider else usual_model(provider)
        if _provider(name) in NAMES and "/" in name and provider != _COMPATIBLE:
            return name
        # Whoever works through a gateway has it serve OpenAI's models, and those that name no provider.
        if _provider(default) == _COMPATIBLE and provider in ("", "openai"):
            return f"{_COMPATIBLE}/{name}"
        return f"{provider or provider_of(name) or _provider(default) or 'openai'}/{name}"


def unknown_roles(nodes: Iterable[Node], settings: Settings, shelf: Shelf) -> list[str]:
    """`models` serves every pipeline. The others are read only for a name that this one lacks."""
    roles = _roles(nodes)
    unknown = settings.models.keys() - roles
    for name in shelf.names() if unknown else ():
        file = f"{name}.dot"
        with suppress(Fault):
            if any(role in (shelf.read(file) or "") for role in unknown) and (
                other := Pipeline.load(shelf, file)
            ):
                unknown -= _roles(other.reachable)
    here = ", ".join(sorted(roles))
    return [
        f'`models` names "{role}", which is no role in any pipeline. In this one they are {here}.'
        for role in sorted(unknown)
    ]


def _roles(nodes: Iterable[Node]) -> set[str]:
    return {role for node in nodes if asks_a_model(node) for role in (node.id, *node.classes)}


def _provider(model: str | None) -> str:
    return (model or "").partition("/")[0].strip().lower()
