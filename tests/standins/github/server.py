"""HTTP/1.1 for the GitHub stand-in."""

import gzip
import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl

from tests.standins.loopback import LoopbackServer

from .messages import Request


class Server(LoopbackServer):
    """Passes each request to `answer`, which returns a reply, or None to drop the connection."""

    def __init__(self, answer, report):
        self.answer = answer
        self.report = report
        super().__init__(_Connection, "github-stand-in")
        self.url = f"http://127.0.0.1:{self.server_address[1]}"


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            pass  # A client is free to hang up.
        except Exception as error:
            self.server.report(error)

    def log_message(self, *_):
        pass

    def _serve(self):
        path, _, query = self.path.partition("?")
        parameters = dict(parse_qsl(query, keep_blank_values=True))
        request = Request(self.command, path, parameters, self.headers, self._read_content())
        with suppress(ValueError):
            request.body = json.loads(request.content)
        if reply := self.server.answer(request):
            self._send(reply)
        else:
            self.close_connection = True

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _read_content(self):
        if self.headers.get("Transfer-Encoding", "").lower() == "chunked":
            content = b"".join(iter(self._read_chunk, b""))
        else:
            content = self._read(int(self.headers.get("Content-Length", 0)))
        return gzip.decompress(content) if self.headers.get("Content-Encoding") == "gzip" else content

    def _read_chunk(self):
        size = self.rfile.readline()
        if not size:
            raise ConnectionAbortedError
        return self._read(int(size.partition(b";")[0], 16) + 2).removesuffix(b"\r\n")

    def _read(self, size):
        content = self.rfile.read(size)
        if len(content) < size:
            raise ConnectionAbortedError
        return content

    def _send(self, reply):
        headers = {name.lower(): value for name, value in reply.headers.items()}
        content = b"" if reply.body is None else reply.body
        if not isinstance(content, bytes):
            content = json.dumps(content).encode()
            headers.setdefault("content-type", "application/json; charset=utf-8")
        self.send_response(reply.status)
        for name, value in {**headers, "content-length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)
