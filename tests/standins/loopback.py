"""A threaded server on the loopback interface that starts and stops at once."""

import socket
import threading
from contextlib import suppress
from socketserver import ThreadingTCPServer


class LoopbackServer(ThreadingTCPServer):
    """It serves as soon as it is made, so a subclass sets its own attributes first."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, handler, name):
        super().__init__(("127.0.0.1", 0), handler)
        self.stopping = threading.Event()
        self._connections = set()
        self._acceptor = threading.Thread(target=self._accept, name=name, daemon=True)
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
