"""Runs a box node with a model: as the coding agent, or for one answer without tools."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from textwrap import shorten
from typing import TYPE_CHECKING, Protocol

from attractor.agent.builtin import CODING_TOOLS
from attractor.agent.delegate import delegating
from attractor.agent.ending import ByVerdict
from attractor.agent.hooks import Hooks, Overseer
from attractor.agent.loop import Conclusion, Loop
from attractor.agent.profiles import Profile
from attractor.agent.skills import Skills
from attractor.agent.system import Briefing, here_and_now
from attractor.agent.task import Task
from attractor.agent.tool import AnyTool, Desk
from attractor.agent.tracing import Tracer
from attractor.agent.verdict import REPORT_OUTCOME, REPORT_STATUS, with_status_file
from attractor.engine.memory import BRANCH_RESULTS, fidelity_of, is_set_by_code
from attractor.engine.nodes import NodeType, Visit
from attractor.engine.parallel import FAN_IN
from attractor.graph import values
from attractor.graph.model import Node
from attractor.graph.variables import expand, variables_in
from attractor.llm.model import EFFORTS, Model
from attractor.llm.providers import NoKey
from attractor.record.outcome import NO_VERDICT, Outcome, Status
from attractor.record.questions import normal_label
from attractor.record.templates import Templates
from attractor.record.transcript import Prompt, ToolResult, Transcript, as_seen, conversation
from attractor.workers.preamble import preamble
from attractor.workers.programs.choice import PROGRAMS, WORKER, worker_of
from attractor.workers.programs.clearance import Programs
from attractor.workers.routes import routes

if TYPE_CHECKING:
    from attractor.checks.playbook.lessons import Lessons

DEFAULT_MAX_TURNS = 100
LONGEST_RESPONSE = 20_000

_WORTH_REPEATING = 400
_EFFORT = values.one_of(*EFFORTS)
_templates = Templates(__file__)


class ModelFor(Protocol):
    def __call__(self, visit: Visit) -> tuple[str, Model]:
        """The model for a node, with its name."""


@dataclass(frozen=True)
class CodingWorker:
    tools: Mapping[str, AnyTool]
    model_for: ModelFor
    variables: Mapping[str, Callable[[Visit], str | Awaitable[str]]]
    guidance: str
    skills: Skills
    tracer: Tracer
    programs: Programs | None = None
    lessons: "Lessons | None" = None

    @property
    def node_types(self) -> list[NodeType]:
        words = ("prompt", "brief", "llm_model", "llm_provider", "tool_hooks.pre", "tool_hooks.post")
        attributes: dict[str, values.Reader] = {
            **dict.fromkeys(words, str),
            "tools": self._named_tools,
            "worker": WORKER,
            "worker_command": str,
            "fallback_model": str,
            "max_agent_turns": values.count,
            "ask_verdict": values.flag,
            "if_key": values.flag,
            "wrap_up_at": values.share,
            "reasoning_effort": _EFFORT,
        }
        box = NodeType("codergen", self._work, attributes, uses_checkout=True)
        return [box, replace(FAN_IN, handle=self._join, attributes=attributes)]

    async def _join(self, visit: Visit) -> Outcome:
        """With a prompt, a model weighs the branches' results, and may choose the best."""
        ranked = await FAN_IN.handle(visit)
        if not visit.node.attributes.get("prompt") or not ranked.status.passed:
            return ranked
        listed = visit.context[BRANCH_RESULTS]
        assert isinstance(listed, list)
        results = {
            str(item["node_id"]): item["status"]
            for item in listed
            if isinstance(item, dict) and Status(str(item["status"])).passed
        }
        judged = await self._work(visit, choices=list(results))
        updates = {**ranked.context_updates, **judged.context_updates}
        if best := next(
            (name for name in results if normal_label(name) == normal_label(judged.preferred_label)), ""
        ):
            updates |= {"parallel.fan_in.best_id": best, "parallel.fan_in.best_outcome": results[best]}
        return judged.model_copy(update={"context_updates": updates})

    async def _work(self, visit: Visit, choices: list[str] | None = None) -> Outcome:
        if is_optional(visit.node):
            try:
                self.model_for(visit)
            except NoKey:
                return Outcome(status=Status.SKIPPED, notes="Its provider has no key.")
        fidelity = fidelity_of(visit.graph, visit.node, visit.edge)
        thread = visit.memory.thread_of(visit.graph, visit.node, visit.edge)
        continues = visit.memory.threads.get(thread or "", "")
        if self._worker(visit) in PROGRAMS or not conversation(visit.run.journal, continues):
            continues = ""  # a run can be moved without its transcripts, and is then told of its past instead
        conclusion = await self._converse(visit, fidelity, continues, choices or [])
        if conclusion.context_full and continues:
            conclusion = await self._converse(visit, "summary:high", "", choices or [])
        outcome = conclusion.outcome
        if outcome.status is Status.SKIPPED and visit.memory.decides_a_goal_gate(visit.graph, visit.node):
            outcome = NO_VERDICT  # a model may not excuse itself from a goal gate
        response = "\n\n".join(dict.fromkeys(filter(None, (conclusion.text.strip(), outcome.notes))))
        visit.log("response.md", response)
        if len(response := visit.run.journal.secrets.redact(response)) > LONGEST_RESPONSE:
            response = f"{response[:LONGEST_RESPONSE]} [cut]"
        updates = {"last_stage": visit.node.id, "last_response": response}
        given = {key: value for key, value in outcome.context_updates.items() if not is_set_by_code(key)}
        return outcome.model_copy(update={"context_updates": updates | given})

    async def _converse(self, visit: Visit, fidelity: str, continues: str, choices: list[str]) -> Conclusion:
        attributes, run = visit.node.attributes, visit.run
        required = visit.memory.decides_a_goal_gate(visit.graph, visit.node)
        # Other people's text reaches a model only where a prompt asks for it, and there it is quoted.
        untold = [
            key
            for key in run.journal.params
            if f"work.{key}" in self.variables or run.journal.choices.foreign
        ]
        prompts = await self._prompts(
            visit, preamble(visit.memory, fidelity, continues, untold), choices, continues
        )
        prompts, overseer = self._with_lessons(visit, prompts, continues)
        text = "\n\n".join(prompt.text for prompt in prompts)
        max_turns = attributes.read("max_agent_turns", values.count, 0) or DEFAULT_MAX_TURNS
        effort = attributes.read("reasoning_effort", _EFFORT, "")
        labels = [*choices, *routes(visit.graph, visit.node)[0]] if required else None
        if (worker := self._worker(visit)) in PROGRAMS:
            from attractor.workers.programs.running import Assignment, run_program

            assert self.programs, "a registry that runs nodes knows the run's programs"
            cleared = self.programs.clear(visit.graph, visit.node, worker)
            return await run_program(
                cleared, visit, Assignment(text, self.guidance, max_turns, effort, labels), self.tracer
            )
        visit.log("prompt.md", text)
        name, model = self.model_for(visit)
        wrap_up_at = attributes.read("wrap_up_at", values.share, float("inf"))
        task = Task(
            system="",
            prompts=prompts,
            tools=self._tools_for(visit),
            model=model,
            profile=Profile.of(name),
            max_turns=max_turns,
            effort=effort,
            must_wrap_up=lambda: run.budget.used >= wrap_up_at,
            overseer=overseer,
            compacts_at_once=not continues,
            emit=run.emit,
            tracer=self.tracer,
        )
        return await self._as_agent(visit, task, continues, labels)

    async def _as_agent(
        self, visit: Visit, task: Task, continues: str, labels: list[str] | None
    ) -> Conclusion:
        """Completes the task for its model's family, and has it done."""
        journal, profile = visit.run.journal, task.profile
        asked = visit.node.attributes.read("ask_verdict", values.flag, False)
        # A hook may know an edit by its tool's name, and a graph above may have allowed only the one.
        exact = task.overseer.ordered or visit.memory.tools is not None
        tools, unlisted = (task.tools, []) if exact else profile.fitted(task.tools)
        writable = any(tool.power == "write" for tool in tools)
        briefing = Briefing(self.guidance, self.skills.listing, here_and_now())
        system = _templates.render(
            "system",
            tools=bool(tools),
            writable=writable,
            offline=bool((sandbox := visit.workspace.sandbox) and not sandbox.network),
            relayed=not asked,
            habits=profile.habits(tools),
            skills=briefing.skills if any(tool is self.skills.tool for tool in tools) else "",
            surroundings=briefing.surroundings,
            guidance=self.guidance,
        )
        report = REPORT_STATUS if asked else REPORT_OUTCOME
        task = replace(task, system=system, tools=[*tools, report], unlisted=unlisted)
        task = delegating(
            task, briefing, lambda name, opening: Transcript(journal, visit.path, opening, name)
        )
        async with visit.workspace.shell(writable) as shell:
            desk = Desk(
                with_status_file(shell), journal, visit.path, profile.command_seconds, journal.secrets
            )
            ending = ByVerdict(
                shell, "required" if labels is not None else "asked" if asked else "optional", labels
            )
            transcript = Transcript(journal, visit.path, task.opening(continues))
            return await Loop(task, ending, transcript, desk).work()

    def _with_lessons(
        self, visit: Visit, prompts: list[Prompt], continues: str
    ) -> tuple[list[Prompt], Overseer]:
        """A review knows its paths, and has its lessons in its prompts already."""
        if self.lessons is None or visit.run.journal.choices.review:
            return prompts, _hooks(visit)
        from attractor.checks.playbook.reminding import Reminding

        seen = as_seen(conversation(visit.run.journal, continues))
        earlier = [one.text for one in seen if isinstance(one, Prompt | ToolResult)]
        reminding = Reminding(_hooks(visit), self.lessons, earlier)
        lessons = (
            self.lessons.telling().tell(self.lessons.all)  # a program's calls can't be seen from here
            if self._worker(visit) in PROGRAMS
            else reminding.opening("\n".join(prompt.text for prompt in prompts))
        )
        return [*prompts[:-1], Prompt(text=f"{prompts[-1].text}\n\n{lessons}".rstrip())], reminding

    def _worker(self, visit: Visit) -> str:
        return WORKER(worker_of(visit.graph, visit.node, visit.run.journal.choices.worker))

    def _tools_for(self, visit: Visit) -> list[AnyTool]:
        choices, attributes = visit.run.journal.choices, visit.node.attributes
        if self._worker(visit) == "llm-direct":
            return []
        asked = attributes.read("tools", self._named_tools, [*CODING_TOOLS, self.skills.tool])
        allowed = visit.memory.tools
        return [
            tool
            for tool in asked
            if (choices.may_run_code or tool.power == "read")
            and tool is not REPORT_OUTCOME
            and (allowed is None or tool.name.lower() in allowed)
            and (self.skills or tool is not self.skills.tool)
        ]

    async def _prompts(self, visit: Visit, so_far: str, choices: list[str], continues: str) -> list[Prompt]:
        """A long text that the conversation holds already is not paid for again."""
        told = [
            one.text for one in as_seen(conversation(visit.run.journal, continues)) if isinstance(one, Prompt)
        ]
        views = {}
        for name in variables_in("\n".join(visit.node.attributes.values())) & self.variables.keys():
            view = self.variables[name](visit)
            views[name] = view if isinstance(view, str) else await view

        def filled(attribute: str) -> str:
            def value_of(name: str) -> str | None:
                return views[name] if name in views else visit.memory.value_of(name)

            return expand(visit.node.attributes.get(attribute, ""), value_of).strip()

        def is_told(text: str) -> bool:
            return len(text) > _WORTH_REPEATING and any(text in earlier for earlier in told)

        labels, keys = routes(visit.graph, visit.node)
        prompt, brief = filled("prompt") or filled("label") or visit.node.id, filled("brief")
        task = _templates.render(
            "task",
            preamble=so_far,
            prompt=f'The one that you were given above, which begins "{shorten(prompt, 70)}".'
            if is_told(prompt)
            else prompt,
            must_write=filled("must_write"),
            labels=labels,
            branches=choices,
            keys=keys,
            setback=visit.setback,
        )
        return [
            *([Prompt(text=brief, shared=True)] if brief and not is_told(brief) else []),
            Prompt(text=task),
        ]

    def _named_tools(self, text: str) -> list[AnyTool]:
        names = list(dict.fromkeys(values.names(text.lower())))
        known = {name.lower(): tool for name, tool in self.tools.items()}
        if not known.keys() >= set(names):
            raise ValueError(f"tools from among {', '.join(self.tools)}")
        return [known[name] for name in names]


def is_optional(node: Node) -> bool:
    """It is skipped where its model's provider has no key."""
    return node.attributes.read("if_key", values.flag, False)


def _hooks(visit: Visit) -> Hooks:
    keys = ("tool_hooks.pre", "tool_hooks.post") if visit.run.journal.choices.may_run_code else ()
    return Hooks(*(visit.node.attributes.get(key, visit.graph.attributes.get(key, "")) for key in keys))
