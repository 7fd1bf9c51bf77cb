"""Many made-up runs, straight into the archive's tables."""

import random
import time
from datetime import UTC, datetime

from attractor.server.archive import tables


def fill(archive, count, repositories=3):
    """The newest is run 0. Each two began in the same second."""
    chance, now, runs, spending = random.Random(1), int(time.time()), [], []
    for number in range(count):
        began = now - number // 2 * (2 * 29 * 86400 // count)
        shared = {
            "repository": f"octo-org/project-{number % repositories}",
            "usd": chance.random(),
            "tokens": 40_000,
            "unpriced": 0,
        }
        kind = {
            "pipeline": ("pr-review", "defect")[number % 4 == 0],
            "state": ("finished", "waiting")[number % 10 == 0],
        }
        runs.append(
            shared
            | kind
            | {
                "id": f"{number:016x}",
                "number": number,
                "title": f"Change {number}",
                "began": began,
                "updated": began,
            }
        )
        spending.append(
            shared | {"run": runs[-1]["id"], "stretch": "", "day": datetime.fromtimestamp(began, UTC).date()}
        )
    with archive.engine.begin() as connection:
        connection.execute(tables.runs.insert(), runs)
        connection.execute(tables.spending.insert(), spending)
    return runs
