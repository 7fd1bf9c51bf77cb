"""Text from a pull request's author, cut down to what a maintainer sees of it."""

import re
import unicodedata

MAX_CHARACTERS = 8_000

_PARTS = re.compile(
    r"""
    (?P<code> (?<!`) (?P<ticks> `{1,4}+ ) [^`]++ (?P=ticks) )
    | ^ [ ]{0,3} <!-- .*? (?: --> | \Z )          # a comment that opens a block hides all the rest
    | <!-- (?: [^-]++ | -(?!->) ){0,200} -->
    | !\[ [^\[\]]*+ \] (?: \( [^()]*+ \) | \[ [^\[\]]*+ \] )   # an image, whose description is not shown
    | <img \b [^<>]*+ >
    | ^ [ ]{0,3} \[ [^\[\]\n]++ \] : [ ]*+ \S++ (?: [ ]++ ["'(] [^\n]* )? $    # a link definition
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE | re.IGNORECASE,
)


def without_invisible(text: str) -> str:
    return "".join(filter(_is_visible, text))


def _is_visible(character: str) -> bool:
    selector = "\ufe00" <= character <= "\ufe0f" or "\U000e0100" <= character <= "\U000e01ef"
    return character in "\n\t" or not (selector or unicodedata.category(character).startswith("C"))


def visible_text(markdown: str, most: int = MAX_CHARACTERS) -> str:
    text = _PARTS.sub(lambda part: part["code"] or "", without_invisible(markdown)).strip()
    return text if len(text) <= most else f"{text[:most]}\n[cut]"


def quoted(text: str) -> str:
    """Marks every line, so that none can pass for the end of the quotation."""
    return "\n".join(f"> {line}" for line in text.splitlines())
