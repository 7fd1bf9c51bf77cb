"""An HTTP server on loopback that takes one request on each connection. h11 does the parsing."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress

import h11

MAX_REQUEST_BYTES = 32_000_000
"""The most that Anthropic takes."""

_CHUNK_BYTES = 65_536
_READ_SECONDS = 60
_LINGER_SECONDS = 2


class Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Exchange:
    """Writing to a client that has gone does nothing, so that a reply can still be read to its end."""

    method = target = ""
    headers: Mapping[str, str] = {}

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._http = h11.Connection(h11.SERVER)

    async def body(self) -> bytes:
        if self._http.they_are_waiting_for_100_continue:
            await self._send(h11.InformationalResponse(status_code=100, headers=[]))
        content, declared = bytearray(), int(self.headers.get("content-length", 0))
        while max(declared, len(content)) <= MAX_REQUEST_BYTES:
            if not isinstance(event := await self._next(), h11.Data):
                return bytes(content)
            content += event.data
        raise Refused(413, f"The request is over {MAX_REQUEST_BYTES // 1_000_000} MB. Send less.")

    async def begin(self, status: int, headers: Mapping[str, str]) -> None:
        await self._send(
            h11.Response(status_code=status, headers=[*headers.items(), ("connection", "close")])
        )

    async def write(self, text: str) -> None:
        if self.method != "HEAD":
            await self._send(h11.Data(data=text.encode(errors="replace")))

    async def end(self) -> None:
        await self._send(h11.EndOfMessage())

    async def serve(self, handle: Callable[["Exchange"], Awaitable[None]]) -> None:
        with suppress(h11.RemoteProtocolError, OSError):
            if not isinstance(request := await self._next(), h11.Request):
                return
            self.method, self.target = request.method.decode(), request.target.decode("latin-1")
            self.headers = {name.decode(): value.decode("latin-1") for name, value in request.headers}
            await handle(self)
            # Closing with part of a request unread would reset the connection, and lose the reply.
            self._writer.write_eof()
            async with asyncio.timeout(_LINGER_SECONDS):
                while await self._reader.read(_CHUNK_BYTES):
                    pass

    async def _next(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            async with asyncio.timeout(_READ_SECONDS):
                self._http.receive_data(await self._reader.read(_CHUNK_BYTES))
        return event

    async def _send(self, event: h11.Event) -> None:
        data = self._http.send(event)
        if data and not self._writer.is_closing():
            with suppress(OSError):
                self._writer.write(data)
                await self._writer.drain()


@asynccontextmanager
async def serving(
    handle: Callable[[Exchange], Awaitable[None]], on_error: Callable[[BaseException], None]
) -> AsyncIterator[int]:
    """Yields the port. No handler is still at work when the block has ended."""
    tasks: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def end(task: asyncio.Task[None]) -> None:
            writer.transport.abort()
            tasks.remove(task)
            if not task.cancelled() and (error := task.exception()):
                on_error(error)

        if not server.is_serving():
            return writer.transport.abort()
        tasks.add(task := asyncio.create_task(Exchange(reader, writer).serve(handle)))
        return task.add_done_callback(end)

    server = await asyncio.start_server(accept, "127.0.0.1", 0, start_serving=False)
    try:
        await server.start_serving()
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
