"""An agent's connections to its providers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from attractor.agent.library.errors import from_fault, invalid
from attractor.agent.library.narration import Narrated, Narration
from attractor.llm.fallback import Fallback
from attractor.llm.metered import Metered
from attractor.llm.model import Endpoint, Model
from attractor.llm.providers import KNOWN, NAMES, connect, default_model, family, find_endpoint, usual_model
from attractor.record.budget import Budget
from attractor.record.events import Listener, Notice
from attractor.record.faults import Fault, did_you_mean

_GATEWAY = "openai-compatible"


class Models:
    def __init__(self, environment: Mapping[str, str], reach: Sequence[Path]) -> None:
        """`reach` are the directories that the models can read."""
        self._environment = environment
        self._reach = reach
        self._connected: dict[Endpoint, Model] = {}
        self._fallback: Endpoint | None = None

    def begin(self, provider: str | None, model: str | None, effort: str | None) -> Endpoint:
        """The agent's own choice."""
        endpoint = self.select(provider, model)
        if effort not in (None, "none") and not getattr(self._connected[endpoint], "takes_effort", True):
            raise invalid("reasoning_effort", f"can't be honoured by {endpoint}", "Leave it out.")
        if fallback := self._environment.get("ATTRACTOR_FALLBACK_MODEL", "").strip():
            self._fallback = self.select(None, fallback)
        return endpoint

    def for_turn(self, endpoint: Endpoint, budget: Budget, emit: Listener) -> Model:
        narration = Narration()
        models = [
            Metered(Narrated(self._connected[one], narration), one, budget)
            for one in dict.fromkeys(filter(None, (endpoint, self._fallback)))
        ]
        return Fallback(models, lambda outage: emit(Notice(f"{self._fallback} takes over. {outage}")))

    def select(self, provider: str | None, model: str | None, usual: str = "") -> Endpoint:
        """Connects to it. `usual` is the provider of a model that is named without one."""
        try:
            endpoint = find_endpoint(self._name(provider, model, usual), self._environment)
            if endpoint not in self._connected:
                endpoint.refuse_key_within(self._reach)
                self._connected[endpoint] = connect(endpoint)
        except Fault as fault:
            # The rest of a missing key's message is about workflows.
            cause = str(fault).partition(" In a workflow")[0]
            raise from_fault("provider_failed", cause, "Set it in the process, or in environment.") from None
        return endpoint

    async def close(self) -> None:
        for model in self._connected.values():
            await model.close()

    def _name(self, provider: str | None, model: str | None, usual: str) -> str | None:
        if provider is not None and provider not in NAMES:
            remedy = did_you_mean(str(provider), NAMES).strip() or f"Name one of {KNOWN}."
            raise invalid("provider", f"is {provider!r}, which this agent can't reach", remedy)
        default = self._environment.get("ATTRACTOR_MODEL", "").strip() or default_model(self._environment)
        if model is None:
            return default if not provider or _provider(default) == provider else usual_model(provider)
        if not (isinstance(model, str) and model.strip()):
            raise invalid("model", f"is {model!r}", "Give a model's name.")
        named = _provider(model) if "/" in model else ""
        # A gateway's own names look like ours.
        if named not in NAMES or (_GATEWAY == (provider or usual) != named):
            serving = provider or usual or self._likely(model, default)
            if not provider and serving != _GATEWAY and (hint := did_you_mean(named, NAMES).strip()):
                raise invalid("model", f'begins with "{named}", which is no provider', hint)
            return f"{serving}/{model}"
        if provider and provider != named:
            raise invalid("model", f"is one of {named}, and provider is {provider}", "Make the two agree.")
        return model

    def _likely(self, model: str, default: str | None) -> str:
        by_name = family(Endpoint(_GATEWAY, model, "", "", ""))
        if by_name == "other" and not default:
            raise invalid("model", f'"{model}" has no provider', f"Set provider to one of {KNOWN}.")
        return _provider(default) if by_name == "other" else by_name


def _provider(model: str | None) -> str:
    return (model or "").partition("/")[0]
