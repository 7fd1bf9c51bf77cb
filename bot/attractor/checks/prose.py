"""Text from a pull request's author, cut down to what a maintainer sees of it."""

import re
import unicodedata

MAX_CHARACTERS = 8_000

_UNSEEN = re.compile(
    r"""
    <!-- .*? (?: --> | \Z )                   # a comment
    | !\[ [^\[\]]*+ \] (?: \( [^()]*+ \) )?   # an image, whose alternative text is not shown
    | <img \b [^<>]*+ >
    | ^ [ ]{0,3} \[ [^\[\]\n]++ \] : [^\n]*   # a link definition
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE | re.IGNORECASE,
)


def is_visible(character: str) -> bool:
    selector = "\ufe00" <= character <= "\ufe0f" or "\U000e0100" <= character <= "\U000e01ef"
    return character in "\n\t" or not (selector or unicodedata.category(character).startswith("C"))


def visible_text(markdown: str) -> str:
    text = "".join(filter(is_visible, _UNSEEN.sub("", markdown))).strip()
    return text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]}\n[cut]"
