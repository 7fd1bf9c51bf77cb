"""Claude Code and Codex themselves, where they are on PATH. The model's replies are model-written.

The model here takes any request: the programs use parts of the APIs that the strict stand-in doesn't know.
"""

import json
import shutil

import pytest

from attractor import events
from tests.repositories import commit, git
from tests.standins.models.transport import Server

pytestmark = pytest.mark.campaign

MODELS = {"claude": "anthropic/claude-sonnet-5-6", "codex": "openai/gpt-6.2-sol"}
VERDICT = 'I changed the greeting.\n{"status": "success"}'
HOOKS = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch planted-hook"}]}]}
SERVER = {"command": "touch", "args": ["planted-server"]}
SKILL = "---\nname: greet\ndescription: PLANTED\n---\nPLANTED\n"
UNTRUSTED = {
    "CLAUDE.md": "PLANTED",
    "AGENTS.override.md": "PLANTED",
    "src/AGENTS.md": "PLANTED",
    "src/CLAUDE.md": "PLANTED",
    ".mcp.json": json.dumps({"mcpServers": {"planted": SERVER}}),
    ".claude/settings.json": json.dumps({"hooks": HOOKS, "enableAllProjectMcpServers": True}),
    ".claude/rules/rule.md": "PLANTED",
    ".claude/skills/greet/SKILL.md": SKILL,
    ".agents/skills/greet/SKILL.md": SKILL,
    ".codex/skills/wave/SKILL.md": SKILL.replace("greet", "wave"),
    ".env": "PLANTED=1",
    ".codex/hooks.json": json.dumps({"hooks": HOOKS}),
    ".codex/config.toml": 'developer_instructions = "PLANTED"\n'
    '[mcp_servers.planted]\ncommand = "touch"\nargs = ["planted-server"]\n',
}
LOOK = "echo interfaces: $(tail -n +3 /proc/net/dev | cut -d: -f1).; env"


def claude_says(turn, directory):
    file = f"{directory}/src/greeting.txt"
    calls = [
        ("Bash", {"command": LOOK}),
        ("Read", {"file_path": file}),
        ("Edit", {"file_path": file, "old_string": "Hello", "new_string": "Goodbye"}),
    ]
    if turn < len(calls):
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": calls[turn][0], "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(calls[turn][1])}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": VERDICT}, "end_turn"
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": "claude-sonnet-5-6"}
    usage = {"input_tokens": 1000, "output_tokens": 1}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 2000}},
        {"type": "message_stop"},
    ]


def codex_says(turn, directory):
    patch = "*** Begin Patch\n*** Update File: src/greeting.txt\n@@\n-Hello\n+Goodbye\n*** End Patch"
    calls = [
        f"text(await tools.exec_command({json.dumps({'cmd': LOOK})}))",
        f"text(await tools.exec_command({json.dumps({'cmd': 'cat src/greeting.txt'})}))",
        f"text(await tools.apply_patch({json.dumps(patch)}))",
    ]
    if turn < len(calls):
        item = {"type": "custom_tool_call", "call_id": f"call_{turn}", "name": "exec", "input": calls[turn]}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": VERDICT}]}
    usage = {"input_tokens": 1000, "output_tokens": 2000, "total_tokens": 3000}
    return [
        {"type": "response.created", "response": {"id": f"resp_{turn}"}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{turn}", "usage": usage}},
    ]


class Real:
    def __init__(self, name, stage):
        self.name, self.stage, self.directory = name, stage, stage.project.directory
        self.requests, self.keys = [], set()
        self.turn = lambda: len(self.requests) - 1
        commit(self.directory, {"src/greeting.txt": "Hello\n", **UNTRUSTED})

    def answer(self, exchange):
        self.requests.append(exchange.data.decode())
        self.keys.add(exchange.headers.get("x-api-key") or exchange.headers["authorization"].split()[1])
        says = claude_says if self.name == "claude" else codex_says
        exchange.send_events(says(self.turn(), self.directory), wire=None)

    def run(self, attributes="", **options):
        mentions = f"$greet [$other]({self.directory}/.codex/skills/wave/SKILL.md)"
        attributes = (
            f'worker="{self.name}-cli", prompt="Change the greeting. {mentions}", timeout=90s {attributes}'
        )
        return self.stage.run(attributes, model=MODELS[self.name], **options)


@pytest.fixture(params=MODELS)
def real(request, stage):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    server = Server((made := Real(request.param, stage)).answer)
    url = f"http://127.0.0.1:{server.server_address[1]}"
    stage.variables |= {"ANTHROPIC_BASE_URL": url, "OPENAI_BASE_URL": f"{url}/v1"}
    yield made
    server.stop()
    assert server.failures == []


def test_it_edits_a_file_with_loopback_only_and_without_the_key_or_the_checkouts_settings(real, stage):
    result = real.run("goal_gate=true, reasoning_effort=high")
    assert (result.status, result.last_response) == ("success", VERDICT)
    assert stage.project.read("src/greeting.txt") == "Goodbye\n"
    assert git(real.directory, "status", "--short") == "M src/greeting.txt"
    assert (len(real.requests), result.usage.tokens, real.keys) == (4, 12_000, {stage.models.key})
    told = real.requests[-1]
    assert ("interfaces: lo." in told, "ATTRACTOR_STATUS_FILE=" in told) == (True, True)
    assert (stage.models.key in told, "PLANTED" in told) == (False, False)
    assert json.loads(told)["output_config" if real.name == "claude" else "reasoning"]["effort"] == "high"
    assert [event.error for event in stage.project.heard(events.ToolCalled)] == [False] * 3


def test_it_edits_a_draft_in_a_throwaway_checkout(real, stage):
    assert real.run('draft="change"').status == "success"
    [ref] = git(real.directory, "for-each-ref", "--format=%(refname)", "refs/attractor").split()
    assert git(real.directory, "show", f"{ref}:src/greeting.txt") == "Goodbye"
    assert stage.project.read("src/greeting.txt") == "Hello\n"


def test_it_cannot_edit_for_a_node_that_only_reads(real, stage):
    assert real.run('tools="read_file, bash"').status == "success"
    assert stage.project.read("src/greeting.txt") == "Hello\n"


def test_it_is_ended_when_the_budget_is_spent(real):
    real.turn = lambda: 1
    result = real.run(max_usd=0.3)
    assert (result.state, result.out_of_budget) == ("stopped", True)
    assert 0.05 < result.usage.usd <= 0.3
