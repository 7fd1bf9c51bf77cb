"""How each program is started, and what its output means. Pure."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from attractor.llm.model import Endpoint
from attractor.workspace.sandbox import OURS

DIRECTORY = OURS / "program"
"""Holds the prompt and the program's own settings and state, for one step."""
PROMPT_FILE = "prompt.md"

_CLAUDE_TOOLS = {
    "read_file": "Read",
    "write_file": "Write",
    "edit_file": "Edit",
    "apply_patch": "Edit",
    "glob": "Glob",
    "grep": "Grep",
    "bash": "Bash",
}
# Our sandbox takes the place of each program's own, and of its questions.
_CLAUDE = """
    --print --output-format stream-json --verbose --no-session-persistence --permission-mode bypassPermissions
    --safe-mode --setting-sources= --strict-mcp-config --disable-slash-commands
"""
_CODEX = "exec --json --ephemeral --ignore-rules --skip-git-repo-check --sandbox danger-full-access"
_CODEX_SETTINGS = """
model_provider = "attractor"
approval_policy = "never"
web_search = "disabled"
project_doc_max_bytes = 0
allow_login_shell = false
check_for_update_on_startup = false
analytics.enabled = false
[skills]
include_instructions = false
bundled.enabled = false
[features]
apps = false
goals = false
hooks = false
image_generation = false
plugins = false
skill_mcp_dependency_install = false
"""
_SKILL_MENTIONS = {
    "name": re.compile(r"\$([\w:-]+)", re.ASCII),
    "path": re.compile(r"\]\s*\(\s*(?:skill://)?(/[^)\x00-\x1f\x7f]*SKILL\.md)", re.IGNORECASE),
}


@dataclass(frozen=True)
class Order:
    program: str
    """Its path, or for the worker `command` the command."""
    prompt: str
    endpoint: Endpoint
    url: str
    token: str
    tools: Sequence[str]
    effort: str
    directory: Path
    """Where it works."""


@dataclass
class Report:
    """What a program has said so far."""

    on_tool: Callable[[str, str, bool], None]
    """Is given each finished call's id and tool, and whether it failed."""
    text: str = ""
    error: str = ""
    finished: bool = False
    calls: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Invocation:
    argv: Sequence[str]
    variables: Mapping[str, str]
    files: Mapping[str, str] = field(default_factory=dict)
    read: Callable[[dict[str, Any], Report], None] | None = None
    """Takes in one line of JSON. Without it, all of the output is the program's last message."""


def _access(order: Order) -> dict[str, str]:
    """Under the names that the provider's own SDKs read."""
    if order.endpoint.provider == "anthropic":
        return {"ANTHROPIC_API_KEY": order.token, "ANTHROPIC_BASE_URL": order.url}
    return {"OPENAI_API_KEY": order.token, "OPENAI_BASE_URL": f"{order.url}/v1"}


def _command(order: Order) -> Invocation:
    variables = {
        "ATTRACTOR_PROMPT_FILE": str(DIRECTORY / PROMPT_FILE),
        "ATTRACTOR_MODEL_NAME": order.endpoint.name,
    }
    return Invocation(["bash", "-c", order.program], _access(order) | variables)


def _claude(order: Order) -> Invocation:
    model, tools = order.endpoint.name, dict.fromkeys(_CLAUDE_TOOLS[name] for name in order.tools)
    argv = [order.program, *_CLAUDE.split(), f"--model={model}", f"--tools={','.join(tools)}"]
    if order.effort:
        argv.append(f"--effort={'low' if order.effort in ('none', 'minimal') else order.effort}")
    variables = {
        "CLAUDE_CONFIG_DIR": str(DIRECTORY),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "IS_SANDBOX": "1",  # or else root may not bypass its questions
        **{f"ANTHROPIC_DEFAULT_{size}_MODEL": model for size in ("HAIKU", "SONNET", "OPUS")},
    }
    return Invocation(argv, _access(order) | variables, read=_read_claude)


def _read_claude(event: dict[str, Any], report: Report) -> None:
    match event:
        case {"type": "result"}:
            said = str(event.get("result") or "")
            if event.get("is_error"):
                report.error = said or str(event.get("errors") or event.get("subtype"))
            else:
                report.text, report.error, report.finished = said, "", True
        case {"message": {"content": list(blocks)}}:
            for block in blocks:
                match block:
                    case {"type": "text", "text": str(text)} if event.get("type") == "assistant":
                        report.text = text
                    case {"type": "tool_use", "id": str(call), "name": str(name)}:
                        report.calls[call] = name
                    case {"type": "tool_result", "tool_use_id": str(call)} if call in report.calls:
                        report.on_tool(call, report.calls.pop(call), bool(block.get("is_error")))


def _codex(order: Order) -> Invocation:
    def quoted(text: object) -> str:
        return json.dumps(str(text), ensure_ascii=False)

    settings = [
        f"model_reasoning_effort = {quoted(order.effort)}" if order.effort else "",
        _CODEX_SETTINGS,
        '[model_providers.attractor]\nname = "attractor"\nwire_api = "responses"\nenv_key = "OPENAI_API_KEY"',
        f'base_url = "{order.url}/v1"',
        # Codex reads a project's own settings unless it is told not to trust the project.
        *(
            f'[projects.{quoted(path)}]\ntrust_level = "untrusted"'
            for path in (order.directory, *order.directory.parents)
        ),
        # Even then it loads a skill of the checkout that the prompt mentions.
        *(
            f"[[skills.config]]\n{key} = {quoted(mention)}\nenabled = false"
            for key, pattern in _SKILL_MENTIONS.items()
            for mention in dict.fromkeys(pattern.findall(order.prompt))
        ),
    ]
    return Invocation(
        [order.program, *_CODEX.split(), f"--model={order.endpoint.name}", "-"],
        _access(order) | {"CODEX_HOME": str(DIRECTORY)},
        {"config.toml": "\n".join(settings)},
        _read_codex,
    )


def _read_codex(event: dict[str, Any], report: Report) -> None:
    match event:
        case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
            report.text = text
        case {"type": "item.completed", "item": {"type": str(kind), "status": status} as item}:
            report.on_tool(str(item.get("id")), kind, status != "completed")
        case {"type": "turn.completed"}:
            report.error, report.finished = "", True
        case {"type": "turn.failed", "error": {"message": str(said)}} | {
            "type": "error",
            "message": str(said),
        }:
            report.error = said


INVOCATIONS = {"claude-cli": _claude, "codex-cli": _codex, "command": _command}
