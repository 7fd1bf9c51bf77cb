"""Each provider's prompt cache, as a quote made when a request arrives.

The caller stores a quote's `entries` when the response begins, so requests that overlap all miss.
Entries never expire.
"""

import hashlib
import json
from dataclasses import dataclass

from . import tokens
from .script import Usage

MINIMUM_TOKENS = 1024
LOOKBACK_BLOCKS = 20
OPENAI_STEP_TOKENS = 128


@dataclass(frozen=True)
class Quote:
    total: int
    read: int
    entries: list[bytes]
    written: int = 0
    written_for_an_hour: int = 0

    def usage(self, say):
        uncached = self.total - self.read - self.written
        return Usage(uncached, self.written, self.read, tokens.output_tokens(say))


def quote_anthropic(body, blocks, cache):
    # A change to these keeps the entries for tools and system, and loses those for messages.
    settings = [body.get("tool_choice"), body.get("thinking"), body.get("output_config")]
    digest = hashlib.sha256(body["model"].encode())
    total, keys, sizes = 0, [], []
    for block in blocks:
        data = _rendered(block.content)
        digest.update(block.role.encode() + data)
        if block.message is not None:
            digest.update(_rendered(settings))
        total += tokens.count(data)
        keys.append(digest.digest())
        sizes.append(total)

    marks = [at for at, block in enumerate(blocks) if block.ttl and sizes[at] >= MINIMUM_TOKENS]
    in_reach = (at for mark in marks for at in range(max(0, mark - LOOKBACK_BLOCKS + 1), mark + 1))
    read = max((sizes[at] for at in in_reach if keys[at] in cache), default=0)
    return Quote(
        total,
        read,
        entries=[keys[mark] for mark in marks],
        written=max([read, *(sizes[mark] for mark in marks)]) - read,
        written_for_an_hour=max([read, *(sizes[mark] for mark in marks if blocks[mark].ttl == "1h")]) - read,
    )


def quote_openai(body, conversation, cache):
    prompt = [*(body.get("tools") or ()), body.get("instructions") or "", *conversation]
    data = b"".join(map(_rendered, prompt))
    digest = hashlib.sha256(_rendered([body["model"], body.get("prompt_cache_key")]))
    step = OPENAI_STEP_TOKENS * tokens.BYTES_PER_TOKEN
    sizes = {}
    for end in range(step, len(data) + 1, step):
        digest.update(data[end - step : end])
        if (size := end // tokens.BYTES_PER_TOKEN) >= MINIMUM_TOKENS:
            sizes[digest.digest()] = size
    read = max((size for key, size in sizes.items() if key in cache), default=0)
    return Quote(tokens.count(data), read, entries=list(sizes))


def _rendered(value):
    # The server parses a block's own fields, but the model sees schemas and arguments in the order sent.
    ordered = dict(sorted(value.items())) if isinstance(value, dict) else value
    return json.dumps(ordered, ensure_ascii=False, separators=(",", ":")).encode()
