"""What a journal has spent on each day, read as it grows."""

import json
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from hashlib import sha256
from pathlib import Path

from attractor.record.entries import Begun, Ended, Spent
from attractor.record.usage import Usage


class Ledger:
    """Each job of a run sees the earlier jobs' entries again, and a crash may have taken some of them back.

    So sums are kept for each stretch, from the run's beginning or a resume to the next. Of all the sums that
    are ever seen for a stretch, the greatest is what was paid.
    """

    def __init__(self, journal: Path) -> None:
        self._journal = journal
        with journal.open("rb") as file:
            self.begun = Begun.model_validate_json(file.readline())
        self.ended: Ended | None = None
        self.seconds = 0.0
        self.usage = Usage()
        self.sums: defaultdict[tuple[str, date], Usage] = defaultdict(Usage)
        self._read = 0
        self._stretch = ""
        self._zero = datetime.now(UTC)

    def catch_up(self) -> dict[tuple[str, date], Usage]:
        """Gives the sums that have changed."""
        changed = {}
        with self._journal.open("rb") as file:
            file.seek(self._read)
            for line in (line for line in file if line.endswith(b"\n")):
                self._read += len(line)
                entry = json.loads(line)
                self.seconds = entry.get("at", self.seconds)
                self.ended = Ended.model_validate(entry) if entry["kind"] == "ended" else None
                if entry["kind"] in ("begun", "resumed"):
                    self._stretch = sha256(b"%d %b" % (self._read, line)).hexdigest()[:16]
                    self._zero = datetime.fromisoformat(entry["time"]) - timedelta(seconds=self.seconds)
                elif entry["kind"] == "spent":
                    usage = Spent.model_validate(entry).usage
                    key = self._stretch, (self._zero + timedelta(seconds=self.seconds)).date()
                    self.usage += usage
                    changed[key] = self.sums[key] = self.sums[key] + usage
        return changed
