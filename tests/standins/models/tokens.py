"""Text as a model meters it: counted at four bytes a token, and streamed in pieces."""

BYTES_PER_TOKEN = 4


def count(text):
    data = text if isinstance(text, bytes) else text.encode(errors="surrogatepass")
    return -(-len(data) // BYTES_PER_TOKEN)


def output_tokens(say):
    if say.output_tokens is not None:
        return say.output_tokens
    return max(1, count((say.thinking or "") + say.text + "".join(c.name + c.raw for c in say.calls)))


def thinking_tokens(say):
    return min(count(say.thinking or ""), output_tokens(say))


def pieces(text):
    """Up to four, so that a long reply costs the client no more events than a short one."""
    size = max(1, -(-len(text) // 4))
    return [text[start : start + size] for start in range(0, len(text), size)]
