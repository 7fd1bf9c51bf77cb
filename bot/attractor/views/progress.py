"""A run's events as plain lines."""

from attractor.record.events import Event, ModelReplied, Notice, StepRetrying
from attractor.record.journal import Interrupted, Step
from attractor.record.paths import node_of
from attractor.record.result import Stage
from attractor.record.usage import Usage
from attractor.views import figures


class Progress:
    def __init__(self) -> None:
        self._usage: dict[str, Usage] = {}

    def line(self, event: Event) -> str | None:
        match event:
            case Notice():
                return f"warning: {event.message}"
            case StepRetrying():
                return f"{node_of(event.path)}: attempt {event.attempt}. {event.reason}"
            case ModelReplied():
                self._usage[event.path] = self._usage.get(event.path, Usage()) + event.usage
            case Interrupted() | Step(routing=False):
                stage = Stage.of(event, self._usage.pop(event.path, Usage()))
                spent = f", {figures.cost(stage.usage)}" if stage.usage.tokens else ""
                return f"{stage.node}: {figures.state(stage)} after {figures.duration(stage.seconds)}{spent}"
        return None
