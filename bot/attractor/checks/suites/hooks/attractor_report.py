"""Writes cases from inside the project's own Python, which may be as old as 3.7."""

from __future__ import annotations

import json
import os
from pathlib import Path

VARIABLE = "ATTRACTOR_PYTHON"

# Tests replace these, and fake whole file systems.
_write, _dumps = os.write, json.dumps


class Report:
    def __init__(self) -> None:
        self.start = Path.cwd()
        self.plan = os.environ[VARIABLE]
        plan = json.loads(Path(self.plan).read_text())
        self.root: str = plan["root"]
        self.files: list[str] = plan["files"]
        self.descriptor = os.open(f"{plan['reports']}/{os.getpid()}", os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def relative(self, path: str) -> str:
        """Empty for a file outside the checkout."""
        path = os.path.normpath(self.start / path)
        return path[len(self.root) + 1 :] if path.startswith(f"{self.root}/") else ""

    def add(self, name: str, file: str, state: str, message: str = "") -> None:
        name, message = (text.encode(errors="replace").decode() for text in (name, message))
        case = {"id": name.replace(f"{self.root}/", ""), "file": file, "state": state, "message": message}
        _write(self.descriptor, f"{_dumps(case)}\n".encode())


def hide() -> None:
    """Runners that the tests themselves start have nothing to report."""
    os.environ.pop(VARIABLE, None)
