"""Runs a box node with the coding agent."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from attractor.agent.builtin import CODING_TOOLS
from attractor.agent.loop import Agent, Task
from attractor.agent.tool import AnyTool, Desk, Power
from attractor.agent.verdict import REPORT_OUTCOME, REPORT_STATUS
from attractor.engine.context import lookup
from attractor.engine.nodes import NodeType, Visit
from attractor.graph import values
from attractor.graph.variables import expand
from attractor.llm.model import Model
from attractor.record.outcome import Outcome
from attractor.record.templates import Templates
from attractor.record.transcript import Prompt
from attractor.workspace.checkout import Workspace

DEFAULT_MAX_TURNS = 100
_EFFORT = values.one_of("low", "medium", "high")
_templates = Templates(__file__)


@dataclass(frozen=True)
class CodingWorker:
    workspace: Workspace
    tools: Mapping[str, AnyTool]
    powers: Collection[Power]
    """A tool that needs any other power is withheld, whatever the node asks for."""
    model_for: Callable[[Visit], Model]
    variables: Mapping[str, Callable[[Visit], str]]
    guidance: str

    @property
    def node_type(self) -> NodeType:
        attributes: dict[str, values.Reader] = {
            "prompt": str,
            "brief": str,
            "tools": self._named_tools,
            "max_agent_turns": values.count,
            "ask_verdict": values.flag,
            "wrap_up_at": values.share,
            "reasoning_effort": _EFFORT,
        }
        return NodeType("codergen", self._work, attributes)

    async def _work(self, visit: Visit) -> Outcome:
        attributes, run = visit.node.attributes, visit.run
        asked = attributes.read("tools", self._named_tools, list(CODING_TOOLS))
        tools = [tool for tool in asked if tool.power in self.powers and tool is not REPORT_OUTCOME]
        writable = any(tool.power == "write" for tool in tools)
        wrap_up_at = attributes.read("wrap_up_at", values.share, float("inf"))
        required, asked_for = (
            attributes.read(key, values.flag, False) for key in ("goal_gate", "ask_verdict")
        )
        task = Task(
            system=_templates.render("system", writable=writable, guidance=self.guidance),
            prompts=self._prompts(visit),
            tools=[*tools, REPORT_STATUS if asked_for else REPORT_OUTCOME],
            max_turns=attributes.read("max_agent_turns", values.count, 0) or DEFAULT_MAX_TURNS,
            effort=attributes.read("reasoning_effort", _EFFORT, ""),
            verdict="required" if required else "asked" if asked_for else "optional",
            must_wrap_up=lambda: run.budget.used >= wrap_up_at,
        )
        with self.workspace.shell(writable) as shell:
            desk = Desk(shell, run.journal, visit.path)
            conclusion = await Agent(task, self.model_for(visit), desk, run.emit).work()
        updates = {
            "last_stage": visit.node.id,
            "last_response": run.journal.secrets.redact(conclusion.text)[:200],
        }
        return conclusion.outcome.model_copy(
            update={"context_updates": updates | conclusion.outcome.context_updates}
        )

    def _prompts(self, visit: Visit) -> list[Prompt]:
        def value_of(name: str) -> str | None:
            if name in self.variables:
                return self.variables[name](visit)
            if name == "context":
                return lookup(visit.context, "last_response") or ""
            found = lookup(visit.context, name)
            return lookup(visit.context, f"graph.{name}") if found is None else found

        attributes = visit.node.attributes
        brief = expand(attributes.get("brief", ""), value_of).strip()
        prompt = expand(attributes.get("prompt") or attributes.get("label", ""), value_of).strip()
        return [*([Prompt(text=brief, shared=True)] if brief else []), Prompt(text=prompt or visit.node.id)]

    def _named_tools(self, text: str) -> list[AnyTool]:
        names = list(dict.fromkeys(values.names(text.lower())))
        if not self.tools.keys() >= set(names):
            raise ValueError(f"tools from among {', '.join(self.tools)}")
        return [self.tools[name] for name in names]
