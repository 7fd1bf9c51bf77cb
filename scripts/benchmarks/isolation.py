"""Runs a benchmark's measurements in a network namespace with loopback alone."""

import json
import shutil
import socket
import subprocess
import sys

_ISOLATED = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def check_isolation(parser):
    if not shutil.which("unshare") or subprocess.run([*_ISOLATED, "true"], capture_output=True).returncode:
        parser.error("can't make a network namespace. That takes Linux, user namespaces, unshare and ip.")


def isolated(module, **settings):
    """What the function gives that this module passes to `serve`."""
    command = [*_ISOLATED, sys.executable, "-P", "-m", f"scripts.benchmarks.{module}", json.dumps(settings)]
    measured = subprocess.run(command, stdout=subprocess.PIPE)
    if measured.returncode:
        raise SystemExit(measured.returncode)
    return json.loads(measured.stdout)


def serve(measure):
    if (interfaces := [name for _, name in socket.if_nameindex()]) != ["lo"]:
        raise SystemExit(f"error: the runs need a network of loopback alone, and this has {interfaces}.")
    json.dump(measure(**json.loads(sys.argv[1])), sys.stdout)
