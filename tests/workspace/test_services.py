import asyncio
import socket
import socketserver
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from attractor.workspace.sandbox import NoSandbox
from attractor.workspace.services import MAX_CONNECTIONS, unreachable

CLIENT = """
import os, socket, threading, time

def dial(port, host="127.0.0.1"):
    return socket.create_connection((host, port), 20)

def ask(port, host="127.0.0.1"):
    try:
        with dial(port, host) as line:
            line.sendall(b"hello")
            return line.recv(9).decode()
    except OSError as error:
        return "refused" if isinstance(error, ConnectionRefusedError) else "broken"
"""


class Echo(socketserver.ThreadingTCPServer):
    """Says goodbye once the other side has finished sending."""

    request_queue_size = 1024
    daemon_threads = True

    def __init__(self, host):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), None)
        self.port = self.server_address[1]
        self.received = []
        self.callers = 0

    def verify_request(self, request, address):
        self.callers += 1
        return True

    def finish_request(self, request, address):
        with suppress(OSError):
            while chunk := request.recv(65_536):
                self.received.append(len(chunk))
                request.sendall(chunk)
            request.sendall(b"bye")


@pytest.fixture
def serve():
    with ExitStack() as servers:

        def start(host="127.0.0.1"):
            server = servers.enter_context(Echo(host))
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            servers.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def dead_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def run(place):
    """Runs Python in a sandbox with these services, and checks that the bot is left holding nothing."""

    def start(services, code, seconds=20, patience=None, **changes):
        async def work(workspace):
            sandbox = replace(workspace.sandbox, services=tuple(services), **changes)
            async with replace(workspace, sandbox=sandbox).shell(writable=False) as shell:
                try:
                    async with asyncio.timeout(patience):
                        return await shell.run(["python3", "-Sc", CLIENT + code], seconds)
                finally:
                    assert asyncio.all_tasks() == {asyncio.current_task()}

        before = descriptors()
        seen = place.use(work)
        deadline = time.monotonic() + 5
        while descriptors() > before and time.monotonic() < deadline:
            time.sleep(0.01)
        assert descriptors() <= before
        return seen

    return start


def descriptors():
    return len(list(Path("/proc/self/fd").iterdir()))


def test_a_command_reaches_the_named_ports_and_no_other(run, serve, dead_port):
    first, second, other = serve().port, serve().port, serve()
    asked = f"ask({first}), ask({second}, 'localhost'), ask({other.port}), ask({first}, '127.0.0.2')"
    seen = run([first, second, first, dead_port], f"print({asked}, ask({dead_port}))")
    assert (seen.output, other.callers) == ("hello hello refused refused broken\n", 0)


def test_either_loopback_address_reaches_a_service_on_the_other(run, serve):
    try:
        four, six = serve().port, serve("::1").port
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    assert run([four, six], f"print(ask({four}, '::1'), ask({six}))").output == "hello hello\n"


def test_a_command_inherits_nothing_of_the_forwarding(run, dead_port):
    code = "print(os.listdir('/proc/self/fd'), sorted(os.environ))"
    assert run([dead_port], code) == run([], code)


def test_a_large_transfer_arrives_whole_and_the_answer_outlasts_a_half_close(run, serve):
    port = serve().port
    code = f"""
line, sent = dial({port}), os.urandom(1_000_000) * 20
threading.Thread(target=lambda: (line.sendall(sent), line.shutdown(socket.SHUT_WR))).start()
print(line.makefile("rb").read() == sent + b"bye")
"""
    assert run([port], code).output == "True\n"


def test_what_a_command_sends_as_it_ends_still_arrives(run, serve):
    server = serve()
    run([server.port], f"dial({server.port}).sendall(b'last'); os._exit(0)")
    assert server.received == [4]


def test_connections_beyond_the_limit_wait_their_turn(run, serve):
    port = serve().port
    code = f"""
import select
lines = [dial({port}) for _ in range({MAX_CONNECTIONS} + 20)]
for line in lines:
    line.sendall(b"x")
print({{line.recv(1) for line in lines[:-20]}}, select.select(lines[-20:], [], [], 0.1)[0])
for line in lines[:20]:
    line.close()
print({{line.recv(1) for line in lines[-20:]}})
"""
    assert run([port], code).output == "{b'x'} []\n{b'x'}\n"


def test_a_command_that_never_reads_is_held_back_and_ends_at_its_time_limit(run, serve):
    server = serve()
    seen = run([server.port], f"line = dial({server.port})\nwhile True: line.sendall(bytes(65_536))", 0.5)
    assert seen.exit_code is None
    assert sum(server.received) < 100_000_000


@pytest.mark.parametrize("patience", [0.001, 0.3])
def test_a_cancelled_command_leaves_nothing_running(run, serve, patience):
    port = serve().port
    with pytest.raises(TimeoutError):
        run([port], f"line = dial({port}); time.sleep(20)", patience=patience)


def test_a_port_that_cannot_be_opened_stops_the_run_with_the_cause(run):
    with pytest.raises(NoSandbox, match=r"70000.*0-65535.*services:"):
        run([70_000], "print('started')")


def test_ports_on_which_nothing_listens_are_named_beforehand(serve, dead_port):
    assert asyncio.run(unreachable([serve().port, dead_port])) == [dead_port]
