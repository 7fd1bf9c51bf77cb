"""From a fix's commit message to the text of an issue. Pure."""

import re
from collections.abc import Collection

from attractor.evaluation.leaks import telling_lines

LEFT_OUT = "[…]"

_TRAILER = re.compile(
    r"^(?:[\w-]+-(?:by|id)|cc|refs?|pr-url|change-id):.*$|^\(cherry picked .*$", re.I | re.M
)
_DIFF = re.compile(r"^```(?:diff|patch)\n.*?^```|^(?:diff --git|@@ -\d).*", re.M | re.S)
_POINTER = re.compile(r"https?://\S+|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b")
_REFERENCE = re.compile(r"(?:#|\bgh-?|\bissue ?)\d+", re.I)
_CODE = re.compile(r"(?<!`)`++([^`\n]++)`+")
_REMEDY = re.compile(
    r"(?:^[^\S\n]*+[-*]\s+|(?<=[.!?])\s+|\n\n|\A\s*)(?:(?:Also|So|Now|Instead),? )?(?i:"
    r"add|avoid|change|check|collect|convert|drop|ensure|extend|guard|handle|instead|introduce|keep|make|move"
    r"|now|only|pass|remove|replace|rewrite|skip|switch|treat|update|use|we now|solution|fix:|to fix"
    r"|(?:fix|solve)(?:ed)? (?:this|it|that|by)|th(?:e|is) (?:fix|patch|change|commit|pr)"
    r"|this (?:adds|fixes it))(?=[\s,:])",
    re.MULTILINE,
)
_A_FIX = re.compile(
    r"\b(?:(?:bug|hot)?fix\w*|bugs?|regress\w*|crash\w*|broken?|incorrect\w*|wrong\w*|correct\w*)\b", re.I
)
_FILLER = re.compile(r"(bug)?fix\w*|clos\w+|resolv\w+|bugs?|issues?|tests?|for|and|the|a|an|of|see", re.I)


def task_from(message: str, added: Collection[str], before: str) -> str:
    """Without its remedy, or the code that the fix `added`, unless the files had that `before`."""
    text = _POINTER.sub(LEFT_OUT, _DIFF.sub(LEFT_OUT, _TRAILER.sub("", message.replace("\r\n", "\n"))))
    subject, _, body = text.strip().partition("\n")
    # A body usually tells of the fault, and then of the remedy.
    text = f"{subject}\n{_REMEDY.split(body, maxsplit=1)[0]}"
    new = "\n".join(added)

    def span(found: re.Match[str]) -> str:
        is_name = re.fullmatch(r"[\w.-]+(\(\))?", found[1])
        return LEFT_OUT if not is_name and found[1] in new and found[1] not in before else found[0]

    text = _CODE.sub(span, text)
    for line in sorted(telling_lines(new), key=len, reverse=True):
        # A changelog or a comment may share a sentence with the message.
        if line not in before and re.search(r"\w\(|\w\[|[=<>{;]|^(return|raise|throw|if|import)\b", line):
            text = text.replace(line, LEFT_OUT)
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def says_something(task: str) -> bool:
    return not all(map(_FILLER.fullmatch, re.findall(r"[^\W\d]+", _REFERENCE.sub("", task))))


def speaks_of_a_fix(message: str) -> bool:
    return bool(_A_FIX.search(message))


def names_in(text: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w{2,}", text))
