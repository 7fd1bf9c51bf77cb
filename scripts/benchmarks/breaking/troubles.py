"""The requests of a job, and the ways to break it at one of them."""

import re
import resource
import threading
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from tests.standins.models import Drop, Refuse

_LIMITED = "You have exceeded a secondary rate limit."
_OF_GITHUB = {
    "500": {"status": 500},
    "502 after storing": {"status": 502, "after_storing": True},
    "rate limit": {"status": 429, "headers": {"retry-after": "1"}, "message": _LIMITED},
    "dropped": {"status": None},
}
_OF_A_MODEL = {
    "500": Refuse(500),
    "502 after storing": Drop(error=True),  # a model stores nothing, so it fails halfway through its reply
    "rate limit": Refuse(429),
    "dropped": Drop(),
}
KINDS = (*_OF_GITHUB, "killed before", "killed after", "disk full", "shut out")


class Spot(NamedTuple):
    """One request, told from its like by how many of them came before."""

    service: str
    method: str
    name: str
    skip: int
    writes: bool

    def __str__(self):
        return f"{self.method} {self.name} #{self.skip + 1}"

    @property
    def kinds(self):
        kinds = [*_OF_GITHUB]
        if self.writes:
            kinds += ["killed before", "killed after", "shut out"]
        if self.writes or self.service == "model" or self.name.endswith("upload-pack"):
            kinds.append("disk full")
        return kinds


def spots(hub, api, git, roles):
    """Of a job that made these requests of the API and of git, and asked models in these roles."""
    made = [("model", "ASK", role, False) for role in roles]
    for service, requests in (("api", api), ("git", git)):
        for one in requests:
            name = re.sub(r"\d{10,}", "ID", one.path.rpartition(hub.repository)[2]) or hub.repository
            queries = one.path == "/graphql" and not one.body["query"].startswith("mutation")
            made.append((service, one.method, name, not (one.method == "GET" or queries or "upload" in name)))
    seen = Counter()
    for service, method, name, writes in made:
        yield Spot(service, method, name, seen[method, name], writes)
        seen[method, name] += 1


class Trouble:
    """Waits for one request of one job."""

    def __init__(self, spot, kind):
        self.spot, self.kind = spot, kind
        self.struck = False
        self._process = None
        self._started = threading.Event()

    def run(self, job, hub, models, role):
        script = models.script
        if self.spot.service == "model":
            models.script = self._in_a_model(script, role)
        else:
            self._in_github(hub)
        self._process = job.start()
        self._started.set()
        job.finish(self._process)
        while self.struck and self.kind.startswith("killed") and not self._was_answered(hub):
            time.sleep(0.01)
        hub.mend()
        models.script = script
        return job

    def _was_answered(self, hub):
        return self.spot[:4] in (spot[:4] for spot in spots(hub, hub.requests, hub.git_requests, []))

    def _in_a_model(self, script, role):
        asked = []

        def answer(request):
            if role(request) == self.spot.name:
                asked.append(request)
                if len(asked) == self.spot.skip + 1:
                    self._strike()
                    return _OF_A_MODEL.get(self.kind) or script(request)
            return script(request)

        return answer

    def _in_github(self, hub):
        spot = self.spot
        pattern = re.escape(spot.name).replace("ID", r"\d+") + "$"

        def strike():
            self._strike()
            if self.kind == "shut out":  # for the rest of the job
                spent = {"status": 429, "headers": {"retry-after": "3600"}, "message": _LIMITED}
                for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
                    hub.fail(method, "", times=None, **spent)
            elif self.kind in (*_OF_GITHUB, "killed before"):
                hub.fail(spot.method, pattern, **_OF_GITHUB.get(self.kind, {}))

        hub.before(spot.method, pattern, strike, spot.skip)

    def _strike(self):
        self._started.wait()
        self.struck = True
        if self.kind.startswith("killed"):
            self._process.kill()
        elif self.kind == "disk full":
            # No file of the job's, or of a program that it starts from now on, can grow.
            with suppress(ProcessLookupError):
                resource.prlimit(self._process.pid, resource.RLIMIT_FSIZE, (0, 0))
                resource.prlimit(self._process.pid, resource.RLIMIT_CORE, (0, 0))
