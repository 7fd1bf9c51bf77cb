"""A short conversation with any model."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from attractor.llm.model import Request, ToolSpec
from attractor.record.transcript import Prompt, ToolResult
from tests.standins.loopback import LoopbackServer

WIRES = CLAUDE, GPT, CHAT, GEMINI = [
    "anthropic/claude-sonnet-5-6",
    "openai/gpt-6.2-sol",
    "openai-compatible/gpt-4o",
    "gemini/gemini-3.5-flash",
]
CLOUDS = [
    "bedrock/us.anthropic.claude-sonnet-4-6",
    "vertex/claude-sonnet-5-6",
    "azure/gpt-6.2-sol",
]
TOOL = ToolSpec("look", "Looks.", {"type": "object", "properties": {"at": {"type": "string"}}})


async def talk(model, messages, turns, system="Be brief.", **options):
    """Gives the replies. Each tool call is answered, and a reply without one gets another prompt."""
    replies = []
    try:
        for _ in range(turns):
            replies.append(await model.reply(Request("a#1", system, messages, [TOOL], **options)))
            answers = [
                ToolResult(call_id=call.id, text=f"Saw {call.arguments}") for call in replies[-1].calls
            ]
            messages = [*messages, replies[-1], *(answers or [Prompt(text="Go on.")])]
    finally:
        await model.close()
    return replies


def in_turn(*answers):
    waiting = list(answers)
    return lambda request: waiting.pop(0)


@contextmanager
def canned(events):
    """A server that gives every request these events. Yields its URL and the bodies that it has been sent."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()
            for event in events:
                name = event.get("type") if isinstance(event, dict) else "message_start"
                data = json.dumps(event) if isinstance(event, dict) else event
                named = f"event: {name}\n" if self.path == "/v1/messages" else ""
                self.wfile.write(f"{named}data: {data}\n\n".encode())

    server = LoopbackServer(Handler, "canned")
    try:
        yield f"http://127.0.0.1:{server.server_address[1]}", bodies
    finally:
        server.stop()
