"""Faults and callbacks that wait for a matching request."""

import re
from dataclasses import dataclass
from typing import Any

from .messages import Reply


@dataclass(frozen=True)
class Fault:
    reply: Reply | None
    after_storing: bool


@dataclass
class Interceptor:
    method: str
    pattern: str
    effect: Any
    skip: int
    times: int | None

    def passes_over(self, request):
        if request.method != self.method or not re.search(self.pattern, request.path) or self.times == 0:
            return True
        if self.skip:
            self.skip -= 1
            return True
        if self.times is not None:
            self.times -= 1
        return False


def due(interceptors, request):
    """Yields effects lazily, so an interceptor after the last one taken never sees the request."""
    return (each.effect for each in interceptors if not each.passes_over(request))
