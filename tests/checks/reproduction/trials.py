"""A small project with a faulty change, and reviews of it in which the second look tries scripts."""

import json
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.repositories import ENVIRONMENT, commit, git
from tests.reviewers import results, script
from tests.standins.launching import launch
from tests.standins.models import Call

BEFORE = """\
def mean(values):
    return sum(values) / len(values)


def first(values):
    return values[0]
"""
AFTER = (
    BEFORE.replace(") / len", ") // len") + "\n\ndef median(values):\n    return values[len(values) // 2]\n"
)
MEAN = "python -c 'from shop import mean; assert mean([1, 2]) == 1.5, f\"mean is {mean([1, 2])}\"'"
FIX = "    return sum(values) / len(values)"


def finding(title, line=2, path="shop.py", text=AFTER, **fields):
    quote = text.split("\n")[line - 1].removesuffix("\r")
    fields = {"path": path, "line": line, "quote": quote, "title": title, "body": title, **fields}
    return Call("report_finding", {"severity": "high", **fields})


def proving(findings, proofs):
    """A proof is a finding's title, a script and a symptom."""

    def call(request, title, text, symptom):
        found = re.search(rf"^Finding (\w+) .*: {title}$", request.prompt, re.MULTILINE)
        return Call("prove_finding", {"id": found[1], "script": text, "symptom": symptom})

    looks = [lambda request: [call(request, *proof) for proof in proofs]] if proofs else []
    return script(bugs=[findings], second_look=looks)


def install_editably(checkout, source):
    """As pip does it. The environment also sees this one's pytest."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", checkout / ".venv"], check=True)
    [packages] = checkout.glob(".venv/lib/*/site-packages")
    (packages / "shop.pth").write_text(f"{checkout / source}\n{sysconfig.get_path('purelib')}\n")


class Review:
    """Through `attractor review`."""

    def __init__(self, root, models):
        self.project, self.logs, self._models = root / "project", root / "run", models
        self.environment = ENVIRONMENT | models.environment("openai") | {"HOME": str(root / "home")}
        self.environment["PATH"] = f"{Path(sys.executable).parent}:{ENVIRONMENT['PATH']}"

    def change(self, before=None, after=None, settings=""):
        own = {".github/attractor.yml": settings} if settings else {}
        commit(self.project, {"shop.py": BEFORE, **own, **(before or {})})
        git(self.project, "switch", "--create", "topic")
        commit(self.project, {"shop.py": AFTER, **(after or {})})

    def run(self, findings, proofs=(), *options, **variables):
        """Gives every finding by its title, dropped or not."""
        self._models.script = proving(findings, proofs)
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        arguments = ["review", "--json", "--logs-root", str(self.logs), *options]
        process = launch(arguments, cwd=self.project, env=self.environment | variables, **pipes)
        printed, self.stderr = process.communicate(timeout=300)
        assert process.returncode == 0, printed + self.stderr
        document = json.loads(printed)
        self.told = results(self._models, "second_look")
        self.journal = (self.logs / "journal.jsonl").read_text()
        return {one["title"]: one for one in (*document["findings"], *document["dropped"])}


def evidence(found, kind):
    return next((item[kind] for item in found["evidence"] if item.get(kind)), None)


def fate(found):
    return (
        "dropped" if found.get("dropped") else "reproduced" if evidence(found, "reproduction") else "stands"
    )
