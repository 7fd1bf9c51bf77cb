"""Usage: stopwatch.py REPORT COMMAND...  Runs the command, and writes its seconds and peak memory.

A child's peak starts at its parent's, so the command has to be started by a process as small as this one.
"""

import os
import sys
import time

if __name__ == "__main__":
    report, *command = sys.argv[1:]
    began = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - began
    with open(report, "w") as file:  # noqa: PTH123
        print(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=file)
    sys.exit(os.waitstatus_to_exitcode(status))
