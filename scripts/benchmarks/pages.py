"""Times the pages over loopback, with made-up runs in the list, and simulated runs of many stages."""

import argparse
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.cli.graphs import commands
from tests.server.pages.crowd import fill
from tests.server.pages.doorway import Doorway, archive_at
from tests.server.postgres import Postgres

_TRIES = 9


def _timed(client, name, address):
    walls, cpus = [], []
    for _ in range(_TRIES + 1):
        wall, cpu = time.perf_counter(), time.process_time()
        client.get(address).raise_for_status()
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
    print(f"| {name} | {median(walls[1:]):.0f} | {median(cpus[1:]):.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="scripts/benchmark-pages", description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--postgres", action="store_true", help="in place of SQLite")
    asked = parser.parse_args()
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory()))
        archive = archive_at(stack.enter_context(Postgres()).new_database()) if asked.postgres else None
        doorway = stack.enter_context(Doorway(directory, archive=archive))
        late, client = fill(doorway.archive, asked.runs, asked.runs // 10)[-60], doorway.browser()
        print(f"{asked.runs:,} runs. Medians of {_TRIES}. CPU is that of the server and its client.\n")
        print("| Page | Wall, ms | CPU, ms |\n|---|---|---|")
        _timed(client, "The newest runs", "/runs")
        _timed(client, "The last page of runs", f"/runs?before={late['began']}-{late['id']}")
        _timed(client, "One repository's", "/runs?repository=octo-org/project-7")
        _timed(client, "A search that finds nothing", "/runs?q=absent")
        _timed(client, "Spending", "/spending")
        for stages in (30, 300):
            run = doorway.submit(
                commands(**{f"n{number}": "true" for number in range(stages)}), simulate=True
            )
            doorway.work()
            _timed(client, f"A run of {stages} nodes", f"/runs/{run}")


if __name__ == "__main__":
    main()
