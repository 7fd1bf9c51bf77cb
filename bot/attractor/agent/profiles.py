"""What each family of models was trained to work with."""

from collections.abc import Sequence
from dataclasses import dataclass

from attractor.agent.file_tools import EDIT_FILE, WRITE_FILE
from attractor.agent.patch import APPLY_PATCH
from attractor.agent.shell_tools import BASH
from attractor.agent.tool import AnyTool
from attractor.llm.model import Endpoint
from attractor.llm.providers import Family, context_window, family

_EDITING = {
    "edit_file": "Change a file with edit_file, not by writing it anew.",
    "apply_patch": "Change files with apply_patch, not through the shell.",
}


@dataclass(frozen=True)
class Profile:
    model: str
    """As provider/NAME."""
    family: Family = "other"
    window: int | None = None
    """Its context, in tokens. Without one, nothing is compacted until the provider refuses a request."""

    @classmethod
    def of(cls, model: str) -> "Profile":
        provider, _, name = model.partition("/")
        if not name:
            return cls(model)  # a recording
        endpoint = Endpoint(provider, name, "", "", "")
        return cls(model, family(endpoint), context_window(endpoint))

    @property
    def edit_tool(self) -> AnyTool:
        return APPLY_PATCH if self.family == "openai" else EDIT_FILE

    @property
    def command_seconds(self) -> int:
        return 120 if self.family == "anthropic" else 60

    def habits(self, tools: Sequence[AnyTool]) -> str:
        said = [_EDITING[tool.name] for tool in tools if tool.name in _EDITING][:1]
        if any(tool.name == BASH.name for tool in tools):
            said.append(f"A command is killed after {self.command_seconds} s, unless you ask for longer.")
        return " ".join(said)

    def fitted(self, tools: Sequence[AnyTool]) -> tuple[list[AnyTool], list[AnyTool]]:
        """The tools with the family's own edit tool in place of the other, and that other, which still works.

        A patch can also create, move and delete, so it stands in only beside tools that can do all that.
        """
        has = {id(tool) for tool in tools}
        if id(EDIT_FILE) in has and id(APPLY_PATCH) in has:
            return list(tools), []
        if id(APPLY_PATCH) not in has and not has >= {id(EDIT_FILE), id(WRITE_FILE), id(BASH)}:
            return list(tools), []
        # The other way round, a node with nothing but patches would lose its way to create a file.
        ours = self.edit_tool if id(WRITE_FILE) in has else APPLY_PATCH
        other = EDIT_FILE if ours is APPLY_PATCH else APPLY_PATCH
        return [ours if tool is other else tool for tool in tools], [other]
