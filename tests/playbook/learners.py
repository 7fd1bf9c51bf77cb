"""A repository with a playbook, and scripts for the model that revises it."""

import re

from tests.reviewers import DONE
from tests.standins.models import Call, Say

PATH = ".github/attractor/playbook.md"
LESSON = "Don't report division by zero here: it is how start-up is aborted."


def write(text=LESSON, paths=("app.py",), signals=None, **fields):
    """By default it cites every new signal that it was shown."""

    def call(request):
        cited = re.findall(r"^Signal (\S+) \(new\)", request.prompt, re.MULTILINE)
        cited = cited if signals is None else signals
        return Call("write_lesson", {"paths": list(paths), "text": text, "signals": cited, **fields})

    return call


def id_of(words, request):
    return re.search(rf"^(\w{{6}}) .*{re.escape(words)}", request.prompt, re.MULTILINE)[1]


def retire(words, signals=None, reason="It no longer holds."):
    def call(request):
        cited = write(signals=signals)(request).arguments["signals"]
        return Call("retire_lesson", {"id": id_of(words, request), "reason": reason, "signals": cited})

    return call


def drafting(*calls):
    return lambda request: Say(calls=[DONE] if request.turn else [*(call(request) for call in calls), DONE])
