"""Takes each request from authentication through validation to the script's answer."""

import json
import re
from urllib.parse import unquote

from .anthropic_wire import AnthropicWire
from .chat_wire import ChatWire
from .cloud_wires import AzureWire, BedrockWire, VertexWire
from .errors import Invalid, openai_error
from .gemini_wire import GeminiWire
from .responses_wire import ResponsesWire
from .script import Drop, Refuse, Say
from .shapes import Mismatch
from .transport import Server


class ModelStandIn:
    """Serves while its `with` block runs. `script(request)` returns `Say`, `Refuse` or `Drop`."""

    key = "stand-in-model-key"

    def __init__(self, script=lambda request: Say("Done.")):
        self.script = script
        self.requests = []
        """The valid requests, in order of arrival."""
        self.refused = []
        """Why each invalid request was refused."""
        self._cache = set()
        self._wires = {
            "POST /v1/messages": AnthropicWire(),
            "POST /v1/responses": ResponsesWire(),
            "POST /v1/chat/completions": ChatWire(),
            r"POST /v1beta/models/(?P<model>[^/:]+):((?P<stream>streamG)|g)enerateContent": GeminiWire(),
            r"POST /model/(?P<model>[^/]+)/invoke(?P<stream>-with-response-stream)?": BedrockWire(),
            r"POST /v1/projects/[^/]+/locations/[^/]+/publishers/anthropic/models/"
            r"(?P<model>[^/:]+):(streamR|r)awPredict": VertexWire(),
            "POST /openai/v1/responses": AzureWire(),
        }

    def __enter__(self):
        self._server = Server(self._answer)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        return self

    def __exit__(self, *exception):
        self._server.stop()
        if self._server.failures:
            raise self._server.failures[0]

    def environment(self, provider):
        openai = {"OPENAI_API_KEY": self.key, "OPENAI_BASE_URL": f"{self.url}/v1"}
        return {
            "anthropic": {"ANTHROPIC_API_KEY": self.key, "ANTHROPIC_BASE_URL": self.url},
            "openai": openai,
            "openai-compatible": openai,
            "gemini": {"GEMINI_API_KEY": self.key, "GOOGLE_GEMINI_BASE_URL": self.url},
            "bedrock": {
                "AWS_BEARER_TOKEN_BEDROCK": self.key,
                "AWS_REGION": "us-east-1",
                "ANTHROPIC_BEDROCK_BASE_URL": self.url,
            },
            "vertex": {
                "CLOUDSDK_AUTH_ACCESS_TOKEN": self.key,
                "CLOUD_ML_REGION": "global",
                "ANTHROPIC_VERTEX_PROJECT_ID": "sample",
                "ANTHROPIC_VERTEX_BASE_URL": f"{self.url}/v1",
            },
            "azure": {"AZURE_OPENAI_API_KEY": self.key, "AZURE_OPENAI_ENDPOINT": self.url},
        }[provider]

    def _answer(self, exchange):
        route = f"{exchange.command} {exchange.path.partition('?')[0]}"
        headers = {name.lower(): value for name, value in exchange.headers.items()}
        matches = ((wire, re.fullmatch(pattern, route)) for pattern, wire in self._wires.items())
        wire, match = next((pair for pair in matches if pair[1]), (None, None))
        if wire is None:
            self.refused.append(message := f"Invalid URL ({route})")
            exchange.send_json(404, openai_error(404, message))
        elif wire.key(headers) != self.key:
            status = getattr(wire, "wrong_key_status", 401)
            exchange.send_json(status, wire.error(status, wire.wrong_key))
        else:
            try:
                request, quote = self._admit(wire, exchange, headers, match.groupdict())
            except Invalid as fault:
                self.refused.append(fault.message)
                body = wire.error(fault.status, fault.message, fault.code, fault.param)
                exchange.send_json(fault.status, body)
            else:
                self._perform(exchange, wire, request, quote)

    def _admit(self, wire, exchange, headers, in_path):
        """What some APIs put in the path is added to the body, so that every body names its model."""
        body = _parse(exchange.data)
        for name, value in in_path.items():
            if name in body:
                raise Invalid(f"{name}: Extra inputs are not permitted")
            body[name] = unquote(value) if name == "model" else bool(value)
        try:
            request, quote = wire.read(body, headers, self._cache)
        except Mismatch as mismatch:
            raise wire.mismatch(mismatch) from None
        request.headers, request.path, request.data = headers, exchange.path, exchange.data
        request.port = exchange.client_address[1]
        self.requests.append(request)
        return request, quote

    def _consult(self, request):
        try:
            answer = self.script(request)
            if not isinstance(answer, Say | Refuse | Drop):
                raise TypeError(f"the script returned {answer!r}; return Say, Refuse or Drop")
        except BaseException as failure:  # pytest.fail raises no Exception
            self._server.failures.append(failure)
            # A client would retry a 500, and the test would fail slowly.
            return Refuse(400, f"The stand-in's script failed: {failure!r}")
        return answer

    def _perform(self, exchange, wire, request, quote):
        answer = self._consult(request)
        if isinstance(answer, Refuse):
            body = wire.error(answer.status, answer.message, answer.code)
            exchange.send_json(answer.status, body, answer.headers)
            return
        say = answer.during if isinstance(answer, Drop) else answer
        if self._server.stopping.wait(say.delay):
            return
        reply = wire.reply(request.body, say, quote)
        self._cache.update(quote.entries)
        events = list(wire.events(request.body, say, reply)) if request.body.get("stream") else None
        if isinstance(answer, Drop):
            _break_off(exchange, wire, answer, reply, events)
            return
        request.usage = quote.usage(say)
        if events:
            exchange.send_events(events, wire)
        else:
            exchange.send_json(200, reply)


def _break_off(exchange, wire, drop, reply, events):
    if not events:
        exchange.send_json(200, reply, cut=True)
        return
    sent = events[: len(events) // 2]
    if drop.error:
        sent.append(wire.error_event(drop, sent))
    exchange.send_events(sent, wire, cut=not (drop.error or drop.cleanly))


def _parse(data):
    try:
        body = json.loads(data.decode())
        # Python reads NaN and lone surrogates, which the providers do not; writing them out fails.
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
    except ValueError as fault:
        raise Invalid(f"The request body is not valid JSON: {fault}") from None
    if not isinstance(body, dict):
        raise Invalid("The request body must be a JSON object.")
    return body
