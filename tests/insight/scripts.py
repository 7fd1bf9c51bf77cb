"""Replies for the small graphs of these tests."""

import re

from tests.standins.models import Call, Say


def call(name, **arguments):
    return Call(name, arguments)


def ask(*calls, **fields):
    return Say(calls=list(calls), **fields)


def end(*calls, status="success", text="", **fields):
    return Say(text, [*calls, call("report_outcome", status=status, **fields)])


def by_task(**replies):
    """A prompt holds "Task NAME.", and each name has its replies in turn."""
    left = {name: list(own) for name, own in replies.items()}
    return lambda request: left[re.findall(r"Task (\w+)\.", request.prompt)[0]].pop(0)
