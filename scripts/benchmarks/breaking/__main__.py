"""Breaks a job at each of its requests in turn. The next event must make up for it."""

import argparse
import random
import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from tempfile import TemporaryDirectory

from .cases import every_case, record, try_out
from .stories import STORIES
from .troubles import KINDS


def main():
    parser = argparse.ArgumentParser(prog="break-jobs", description=__doc__)
    parser.add_argument("story", choices=STORIES)
    parser.add_argument("--seed", type=int, default=1, help="decides the order of the cases")
    parser.add_argument("--count", type=int, help="run only this many")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="begin no case after this long")
    parser.add_argument("--only", default="", metavar="PATTERN", help="of a case's name, as it is printed")
    parser.add_argument("--at-once", type=int, default=6, help="cases, which spend time in retry pauses")
    parser.add_argument("--verbose", action="store_true", help="show what each case's jobs said")
    options = parser.parse_args()
    deadline = time.monotonic() + 60 * options.minutes

    def in_time(case):
        return try_out(case) if time.monotonic() < deadline else None

    with TemporaryDirectory() as directory, ThreadPoolExecutor(options.at_once) as pool:
        cases = list(every_case(record(STORIES[options.story], Path(directory))))
        random.Random(options.seed).shuffle(cases)
        chosen = [case for case in cases if re.search(options.only, str(case))][: options.count]
        running, endings = {pool.submit(in_time, case): case for case in chosen}, {}
        for done in as_completed(running):
            if verdict := done.result():
                case = running[done]
                endings.setdefault(case.kind, Counter())[verdict.ending] += 1
                shown = options.verbose or verdict.ending == "wrong"
                print(f"{case}: {verdict.ending}", *[verdict.details] * shown, sep="\n", flush=True)
    print()
    for kind in filter(endings.get, KINDS):
        print(f"{kind}: {', '.join(f'{count} {ending}' for ending, count in endings[kind].most_common())}")
    total = sum(endings.values(), Counter())
    print(f"Ran {total.total() - total['not reached']} of {len(cases)} cases. Wrong: {total['wrong']}")
    raise SystemExit(bool(total["wrong"]))


if __name__ == "__main__":
    main()
