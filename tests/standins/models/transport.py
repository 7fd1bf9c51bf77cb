"""HTTP/1.1 for the model stand-in."""

import json
import sys
from http.server import BaseHTTPRequestHandler

from tests.standins.loopback import LoopbackServer


class Server(LoopbackServer):
    """Calls `answer(exchange)` for each request, and keeps in `failures` whatever goes wrong."""

    def __init__(self, answer):
        self.answer = answer
        self.failures = []
        super().__init__(Exchange, "model-stand-in")

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            self.failures.append(sys.exception())


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        self.data = self.rfile.read(length)
        if len(self.data) < length:
            raise ConnectionAbortedError
        self.server.answer(self)

    do_GET = do_POST

    def send_json(self, status, value, headers=None, *, cut=False):
        data = json.dumps(value).encode()
        self._begin(
            status, {"content-type": "application/json", "content-length": len(data)} | (headers or {})
        )
        self.wfile.write(data[: len(data) // 2] if cut else data)
        self.close_connection |= cut

    def send_events(self, events, wire, *, cut=False):
        kind = getattr(wire, "content_type", "text/event-stream; charset=utf-8")
        self._begin(200, {"content-type": kind, "transfer-encoding": "chunked"})
        frames = map(getattr(wire, "frame", _frame), events)
        chunks = [b"%x\r\n%s\r\n" % (len(frame), frame) for frame in frames]
        self.wfile.write(b"".join(chunks) + (b"" if cut else b"0\r\n\r\n"))
        self.close_connection |= cut

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, format, *args):
        """Tests assert on stderr, so nothing is written there."""


def _frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    # A lone surrogate has no UTF-8 form, and backslashreplace spells it as its JSON escape.
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode(errors="backslashreplace")
