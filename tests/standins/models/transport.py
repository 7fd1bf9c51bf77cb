"""A threaded HTTP/1.1 server on the loopback interface that starts and stops at once."""

import json
import socket
import socketserver
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler


class Server(socketserver.ThreadingTCPServer):
    """Calls `answer(exchange)` for each request, and keeps in `failures` whatever goes wrong."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.answer = answer
        self.failures = []
        self.stopping = threading.Event()
        self._connections = set()
        self._acceptor = threading.Thread(target=self._accept, name="model-stand-in", daemon=True)
        self._acceptor.start()

    def stop(self):
        self.stopping.set()
        # A connection wakes the acceptor, where serve_forever would have to poll.
        socket.create_connection(self.server_address).close()
        self._acceptor.join()
        self.server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        while not self.stopping.is_set():
            self.handle_request()

    def process_request(self, request, client_address):
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request):
        self._connections.discard(request)
        super().close_request(request)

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

    def send_events(self, events, *, cut=False):
        self._begin(200, {"content-type": "text/event-stream; charset=utf-8", "transfer-encoding": "chunked"})
        chunks = [b"%x\r\n%s\r\n" % (len(frame), frame) for frame in map(_frame, events)]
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
