"""The tools of MCP servers, over stdio and HTTP."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, Literal, TextIO

from attractor.agent.tool import AnyTool, Desk, ToolError, schema_tool
from attractor.record.faults import Fault
from attractor.record.secrets import HELD_BY_THE_BOT
from attractor.workspace.process import to_the_end

if TYPE_CHECKING:
    from mcp import Client

MAX_TOOLS = 500
_SECONDS_TO_CONNECT = 60
_SECONDS_FOR_A_CALL = 600
_LONGEST_NAME = 64


@dataclass(frozen=True)
class McpServer:
    name: str
    transport: Literal["stdio", "http"]
    command: str | None = None
    args: Sequence[str] | None = None
    env: Mapping[str, str] | None = field(default=None, repr=False)
    """Besides the agent's own variables, which come without any provider's key."""
    url: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] | None = field(default=None, repr=False)

    def problem(self) -> str | None:
        """What is wrong with it, and the remedy."""
        fields = {"stdio": ("command", "args", "env"), "http": ("url", "headers")}
        if not isinstance(self.name, str) or not re.fullmatch(r"[\w-]{1,40}", self.name, re.ASCII):
            return f"{self.name!r} can't name an MCP server. Use up to 40 letters, digits, _ and -."
        if self.transport not in fields:
            return f'The MCP server {self.name} has the transport {self.transport!r}. Use "stdio" or "http".'
        if not getattr(self, needed := fields[self.transport][0]):
            return f"The MCP server {self.name} needs `{needed}`."
        for other in fields["http" if self.transport == "stdio" else "stdio"]:
            if getattr(self, other) is not None:
                return f"The MCP server {self.name} is {self.transport}, so remove its `{other}`."
        if isinstance(self.args, str):
            return f"The MCP server {self.name} has one text for `args`. Give a list."
        return None


class McpUnavailable(Fault):
    pass


class McpLost(ToolError):
    """The call was sent and got no answer, so it may have had its effect. It is never sent again."""


@asynccontextmanager
async def mcp_tools(
    servers: Sequence[McpServer], environment: Mapping[str, str], cwd: Path
) -> AsyncIterator[list[AnyTool]]:
    """Any task may leave the block, since each connection lives in one of its own."""
    if problem := next(filter(None, map(McpServer.problem, servers)), None):
        raise Fault(problem)
    if servers and not find_spec("mcp"):
        raise McpUnavailable("MCP servers need the MCP SDK. Install it: pip install 'attractor-bot[mcp]'")
    closing = asyncio.Event()
    listed: list[asyncio.Future[list[AnyTool]]] = [asyncio.Future() for _ in servers]
    tasks = [
        asyncio.create_task(_serve(server, environment, cwd, tools, closing))
        for server, tools in zip(servers, listed, strict=True)
    ]
    try:
        yield [tool for tools in await asyncio.gather(*listed) for tool in tools]
    finally:
        closing.set()
        for task, tools in zip(tasks, listed, strict=True):
            if tools.cancel() or tools.cancelled():  # it is still connecting
                task.cancel()
        await to_the_end(asyncio.gather(*tasks, *listed, return_exceptions=True))


async def _serve(
    server: McpServer,
    environment: Mapping[str, str],
    cwd: Path,
    listed: asyncio.Future[list[AnyTool]],
    closing: asyncio.Event,
) -> None:
    with TemporaryFile("w+", errors="replace") as errors:
        try:
            async with asyncio.timeout(_SECONDS_TO_CONNECT) as limit, AsyncExitStack() as stack:
                client = await _connect(server, environment, cwd, errors, stack)
                listed.set_result(await _tools_of(server, client))
                limit.reschedule(None)
                await closing.wait()
        except Exception as error:
            if not listed.done():
                errors.seek(0)
                said = " ".join(errors.read()[-500:].split())
                remedy = "Check its command." if server.command else "Check its URL and headers."
                cause = f"{_cause(error)}{said and f'; it printed: {said}'}"
                listed.set_exception(
                    McpUnavailable(f"The MCP server {server.name} gave no tools ({cause}). {remedy}")
                )


async def _connect(
    server: McpServer, environment: Mapping[str, str], cwd: Path, errors: TextIO, stack: AsyncExitStack
) -> "Client":
    import httpx2
    from mcp import Client, StdioServerParameters
    from mcp.client.stdio import stdio_client
    from mcp.client.streamable_http import streamable_http_client

    if server.command:
        variables = {name: value for name, value in environment.items() if name not in HELD_BY_THE_BOT}
        variables |= server.env or {}
        program = StdioServerParameters(
            command=server.command, args=list(server.args or ()), env=variables, cwd=cwd
        )
        transport = stdio_client(program, errors)
    else:
        http = httpx2.AsyncClient(
            headers=server.headers, timeout=httpx2.Timeout(30, read=_SECONDS_FOR_A_CALL)
        )
        await stack.enter_async_context(http)
        transport = streamable_http_client(
            server.url or "", http_client=http, keep_open_on_network_error=True
        )
    return await stack.enter_async_context(Client(transport, read_timeout_seconds=_SECONDS_FOR_A_CALL))


async def _tools_of(server: McpServer, client: "Client") -> list[AnyTool]:
    tools: list[AnyTool] = []
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            call = partial(_call, server, client, tool.name)
            # A server's word that a tool only reads is no more than a hint.
            tools.append(
                schema_tool(_name(server, tool.name), tool.description or "", tool.input_schema, call, "run")
            )
        if len(tools) > MAX_TOOLS:
            raise ValueError(f"it has more than the limit of {MAX_TOOLS}")
        if not (cursor := page.next_cursor):
            return tools


def _name(server: McpServer, tool: str) -> str:
    """Providers take fewer characters, and shorter names, than MCP does."""
    whole = f"mcp_{server.name}_{tool}"
    plain = re.sub(r"[^\w-]", "_", whole, flags=re.ASCII)
    if plain == whole and len(whole) <= _LONGEST_NAME:
        return whole
    return f"{plain[: _LONGEST_NAME - 7]}_{sha256(whole.encode()).hexdigest()[:6]}"


async def _call(server: McpServer, client: "Client", name: str, arguments: dict[str, Any], desk: Desk) -> str:
    from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError

    try:
        result = await client.call_tool(name, arguments)
    except Exception as error:
        if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError | RequestTimeoutError):
            raise ToolError(f"The MCP server {server.name} refused the call: {error}") from None
        raise McpLost(
            f"The MCP server {server.name} gave no result ({_cause(error)}). The call may have taken effect."
        ) from None
    parts = [_text(block) for block in result.content]
    if result.structured_content is not None and not _repeats(parts, result.structured_content):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    text = "\n".join(parts) or "[No output.]"
    if result.is_error:
        raise ToolError(text)
    return text


def _text(block: Any) -> str:
    if block.type in ("image", "audio"):
        return f"[The {block.type} in this result can't be shown.]"
    inner = getattr(block, "resource", block)
    return str(inner.text if hasattr(inner, "text") else inner.uri)


def _repeats(parts: list[str], structured: object) -> bool:
    """Servers send a structured result as text too, and it should be paid for once."""
    if isinstance(structured, dict) and list(structured) == ["result"]:
        structured = structured["result"]
    try:
        return parts == [structured] or [json.loads(part) for part in parts] in ([structured], structured)
    except (ValueError, RecursionError):
        return False


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return "it took too long" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
