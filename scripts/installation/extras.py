"""Without its extra a command names what to install, and with that alone it works."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from subprocess import TimeoutExpired
from tempfile import TemporaryDirectory

import httpx

from scripts.installation.stage import Broken, Venv, require
from tests.server.postgres import free_port
from tests.standins.github import GitHubStandIn
from tests.standins.github.app import AppStandIn
from tests.standins.models import ModelStandIn, Say

_GRAPH = 'digraph { start [shape=Mdiamond]; ask [prompt="Hi"]; done [shape=Msquare]; start -> ask -> done }'
_MODELS = {
    "anthropic": "claude-sonnet-5-6",
    "bedrock": "anthropic.claude-sonnet-5-6",
    "gemini": "gemini-3.5-flash",
    "vertex": "claude-sonnet-5-6",
}
_PATIENCE = 200


def check_extra(bare: Venv, wheel: Path, extra: str) -> None:
    require(extra in _USES, f"Nothing tries the extra {extra}. Add its use to {__file__}.")
    _USES[extra](bare, refusal=f'".[{extra}]"')
    _USES[extra](bare.with_more(extra, f"{wheel}[{extra}]"))


def _refused(venv: Venv, refusal: str, *arguments: str, **variables: str) -> None:
    said = venv.stage.run(*venv.attractor, *arguments, code=1, **variables)
    require(refusal in said and "Traceback" not in said, f"{arguments[0]} should name {refusal}:\n{said}")


def _ask(provider: str, venv: Venv, refusal: str = "", **variables: str) -> None:
    with ModelStandIn(lambda request: Say("Hello.")) as models:
        arguments = ("run", "--dot-source", _GRAPH, "--model", f"{provider}/{_MODELS[provider]}")
        variables |= models.environment(provider) | {"AWS_EC2_METADATA_DISABLED": "true"}
        if refusal:
            _refused(venv, refusal, *arguments, **variables)
        else:
            venv.stage.run(*venv.attractor, *arguments, **variables)
            require(models.requests, f"No request reached {provider}.")


def _trace(venv: Venv, refusal: str = "") -> None:
    with _collector() as (url, posted):
        _ask("anthropic", venv, refusal, OTEL_EXPORTER_OTLP_ENDPOINT=url)
    require(refusal or "/v1/traces" in posted, "No span was exported.")


@contextmanager
def _collector() -> Iterator[tuple[str, list[str]]]:
    posted: list[str] = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            posted.append(self.path)
            self.send_response_only(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", posted
        server.shutdown()


def _greet_mcp(venv: Venv, refusal: str = "") -> None:
    if refusal:
        _refused(venv, refusal, "mcp")
        return
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    with venv.stage.start(*venv.attractor, "mcp") as server:
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
        print(json.dumps(request), file=server.stdin, flush=True)
        said = server.stdout.readline() + server.communicate(timeout=_PATIENCE)[0]
    require('"serverInfo"' in said, f"mcp did not answer:\n{said}")


def _serve(venv: Venv, refusal: str = "") -> None:
    if refusal:
        for arguments in (["serve"], ["worker"], ["create-app", "https://bot.example.com"]):
            _refused(venv, refusal, *arguments)
        return
    with (
        TemporaryDirectory() as scratch,
        GitHubStandIn(Path(scratch, "github")) as hub,
        ModelStandIn(lambda request: Say("Hello.")) as models,
    ):
        variables = AppStandIn(hub).environment | models.environment("anthropic")
        for command in ("serve", "worker"):
            server = venv.stage.start(*venv.attractor, command, "--port", port := free_port(), **variables)
            well, deadline = False, time.monotonic() + _PATIENCE
            while not well and server.poll() is None and time.monotonic() < deadline:
                time.sleep(0.5)
                with suppress(httpx.TransportError):
                    well = httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False).is_success
            server.terminate()
            try:
                said = server.communicate(timeout=_PATIENCE)[0]
            except TimeoutExpired:
                server.kill()
                raise Broken(f"{command} did not stop when it was asked to.") from None
            require(well, f"{command} did not start:\n{said}")


_USES = {
    **{provider: partial(_ask, provider) for provider in ("bedrock", "gemini", "vertex")},
    "mcp": _greet_mcp,
    "otel": _trace,
    "server": _serve,
}
