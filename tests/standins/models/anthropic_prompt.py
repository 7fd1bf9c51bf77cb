"""An Anthropic request as the model sees it: one run of blocks, from tools to system to messages."""

from dataclasses import dataclass

from .seals import seal


@dataclass
class Block:
    role: str
    """tools, system, user or assistant."""
    path: str
    content: dict
    """Without cache markers, and with shorthands spelled out."""
    markers: list[str]
    """The lifetime of each breakpoint on the block."""
    message: int | None

    @property
    def kind(self):
        return self.content.get("type")

    @property
    def ttl(self):
        return self.markers[-1] if self.markers else None


def blocks_of(body):
    blocks = [_block("tools", f"tools.{at}", tool) for at, tool in enumerate(body.get("tools", ()))]
    blocks += [_block("system", f"system.{at}", part) for at, part in enumerate(_parts(body.get("system")))]
    for index, message in enumerate(body["messages"]):
        for at, part in enumerate(_parts(message["content"])):
            blocks.append(_block(message["role"], f"messages.{index}.content.{at}", part, index))
    if blocks and body.get("cache_control"):
        blocks[-1].markers.append(body["cache_control"].get("ttl", "5m"))
    return blocks


def prefix_seals(blocks):
    """The seal of all that precedes each block, then of the whole. Thinking is left out."""
    seals = [seal()]
    for block in blocks:
        seals.append(seals[-1] if block.kind == "thinking" else seal(seals[-1], block.role, block.content))
    return seals


def sign(thinking, prefix, previous_signature):
    """Binds a thinking block to its text, to its prefix and to the thinking block before it."""
    previous = seal(previous_signature)
    return f"{prefix}+{previous}+{seal(thinking, prefix, previous)}"


def _parts(content):
    return [{"type": "text", "text": content}] if content and isinstance(content, str) else content or []


def _block(role, path, part, message=None):
    markers = []
    return Block(role, path, _unmarked(part, markers), markers, message)


def _unmarked(part, markers):
    content = {name: value for name, value in part.items() if value is not None and value is not False}
    content.pop("caller", None)
    if content.get("type") == "tool_result":
        content["content"] = [_unmarked(inner, markers) for inner in _parts(content.get("content"))]
    if marker := content.pop("cache_control", None):
        markers.append(marker.get("ttl", "5m"))
    return content
