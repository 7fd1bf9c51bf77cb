"""One bounded HTTP request, to an address that has been checked."""

import asyncio
import socket
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import TYPE_CHECKING

from attractor.agent.tool import ToolError

if TYPE_CHECKING:
    import httpx2

Policy = Callable[[IPv4Address | IPv6Address], bool]
"""Whether an address may be connected to."""

MOST_BYTES = 2_000_000
_CONNECT_SECONDS = 8
_HEADERS = {"User-Agent": "attractor-bot", "Accept-Encoding": "gzip"}


@dataclass(frozen=True)
class Page:
    url: str
    status: int
    location: str
    """Where it redirects to, if it does."""
    media_type: str
    charset: str | None
    body: bytes
    """One byte more than MOST_BYTES, if it was cut."""


async def get(url: str, may_reach: Policy, headers: Mapping[str, str] = {}) -> Page:
    """Follows no redirect. The caller bounds the time."""
    import httpx2

    try:
        target = httpx2.URL(url)
        if target.scheme not in ("http", "https") or not target.host:
            raise ToolError("Only http and https URLs can be fetched. Give the whole URL.")
        if target.userinfo:
            raise ToolError("A URL may not hold a user name or password.")
        *earlier, last = await _addresses(target, may_reach)
        for address in earlier:
            try:
                return await _request(target, address, headers)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                continue
        return await _request(target, last, headers)
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, OverflowError, ValueError, zlib.error) as error:
        raise ToolError(f"The request failed: {str(error) or type(error).__name__}") from None


async def _addresses(target: "httpx2.URL", may_reach: Policy) -> list[str]:
    if not 0 <= (target.port or 0) <= 65535:
        raise ValueError("the port is out of range")
    found = await asyncio.get_running_loop().getaddrinfo(target.raw_host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not all(may_reach(ip_address(address)) for address in addresses):
        raise ToolError(f"{target.host} is not a public address, so it was not contacted.")
    return addresses


async def _request(target: "httpx2.URL", address: str, headers: Mapping[str, str]) -> Page:
    """Connects by number, since a second look-up of the name could give another address."""
    import httpx2

    # A bare transport knows no proxy variable, .netrc, cookie or redirect.
    request = httpx2.Request(
        "GET",
        target.copy_with(host=address),
        headers={"Host": target.netloc.decode(), **_HEADERS, **headers},
        extensions={"sni_hostname": target.raw_host.decode(), "timeout": {"connect": _CONNECT_SECONDS}},
    )
    async with httpx2.AsyncHTTPTransport() as transport:
        response = await transport.handle_async_request(request)
        location = response.headers["location"] if response.has_redirect_location else ""
        return Page(
            str(target),
            response.status_code,
            location and str(target.join(location)),
            response.headers.get("content-type", "").partition(";")[0].strip().lower(),
            response.charset_encoding,
            b"" if location else await _body(response),
        )


async def _body(response: "httpx2.Response") -> bytes:
    """Unpacks it here, where a small body can't swell past the limit."""
    packing = response.headers.get("content-encoding", "").lower()
    if packing not in ("", "identity", "gzip"):
        raise ValueError(f"the server sent {packing[:40]}, an encoding that was not asked for")
    body, received, unpacker = bytearray(), 0, zlib.decompressobj(16 + zlib.MAX_WBITS)
    async for chunk in response.aiter_raw():
        room = MOST_BYTES + 1 - len(body)
        body += unpacker.decompress(chunk, room) if packing == "gzip" else chunk[:room]
        if max(len(body), received := received + len(chunk)) > MOST_BYTES:
            break
    return bytes(body)
