"""The network of a command on a server: an HTTP proxy that leads to the public internet and nowhere else."""

import asyncio
import socket
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from attractor.record.bounds import not_allowed
from attractor.workspace.addresses import is_own, is_public
from attractor.workspace.limits import with_java_options

_WEB_PORTS = (80, 443)
_CONNECT_SECONDS = 10
_CHUNK_BYTES = 65_536
_FOR_THIS_HOP = (b"connection:", b"proxy-")

_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class _Refused(Exception):
    pass


@asynccontextmanager
async def proxy(hosts: Collection[str]) -> AsyncIterator[int]:
    """Gives its port on the loopback. `hosts`, each NAME:PORT, may be reached wherever they are."""
    serving: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        serving.add(task := asyncio.create_task(_serve((reader, writer), hosts)))
        task.add_done_callback(serving.discard)
        task.add_done_callback(lambda _: writer.close())

    server = await asyncio.start_server(accept, "127.0.0.1", 0)
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for task in serving:
            task.cancel()


def through(port: int, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables with which package managers use the proxy."""
    url = f"http://127.0.0.1:{port}"
    usual = {"http_proxy": url, "https_proxy": url, "no_proxy": "localhost,127.0.0.1,::1"}
    usual |= {name.upper(): value for name, value in usual.items()}
    usual |= {"YARN_HTTP_PROXY": url, "YARN_HTTPS_PROXY": url, "NODE_USE_ENV_PROXY": "1"}
    java = [f"-D{web}.proxyHost=127.0.0.1 -D{web}.proxyPort={port}" for web in ("http", "https")]
    return with_java_options(
        {**environment, **usual}, *java, "-Daether.connector.http.useSystemProperties=true"
    )


async def _serve(client: _Streams, hosts: Collection[str]) -> None:
    reader, writer = client
    with suppress(OSError, ValueError, EOFError, asyncio.LimitOverrunError):
        first, *headers = (await reader.readuntil(b"\r\n\r\n")).split(b"\r\n")[:-2]
        method, target, version = first.decode().split(" ")
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        try:
            service = await _connect(url.hostname or "", url.port or 80, hosts)
        except (_Refused, OSError) as error:
            # Most clients show the reason phrase alone.
            said = (
                f"403 {error}" if isinstance(error, _Refused) else f"502 {url.hostname} could not be reached"
            )
            writer.write(f"HTTP/1.1 {said}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode())
            return
        try:
            if method == "CONNECT":
                writer.write(b"HTTP/1.1 200 Connected\r\n\r\n")
            else:
                path = (url.path or "/") + (url.query and f"?{url.query}")
                kept = [line for line in headers if not line.lower().startswith(_FOR_THIS_HOP)]
                lines = [f"{method} {path} {version}".encode(), *kept, b"Connection: close", b"", b""]
                service[1].write(b"\r\n".join(lines))
            await asyncio.gather(_copy(reader, service[1]), _copy(service[0], writer))
        finally:
            service[1].close()


async def _connect(host: str, port: int, hosts: Collection[str]) -> _Streams:
    """By number, since a second look-up of the name could give another address."""
    named = f"{host}:{port}"
    if named not in hosts and port not in _WEB_PORTS:
        raise _Refused(not_allowed("host", named))
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    *earlier, last = addresses = [ip_address(entry[4][0]) for entry in found]
    if named not in hosts and not all(is_public(one) and not is_own(one) for one in addresses):
        raise _Refused(not_allowed("host", named))
    for address in earlier:
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(str(address), port), _CONNECT_SECONDS)
    return await asyncio.wait_for(asyncio.open_connection(str(last), port), _CONNECT_SECONDS)


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while chunk := await source.read(_CHUNK_BYTES):
            sink.write(chunk)
            await sink.drain()
    with suppress(OSError):
        sink.write_eof()
