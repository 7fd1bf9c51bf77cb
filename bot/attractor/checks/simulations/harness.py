"""Runs a model once for each seed, and prints a summary as its last line.

This text is given to the sandbox's own Python, which may be old, so it imports nothing of ours.
"""

import contextlib
import hashlib
import json
import math
import numbers
import os
import random
import re
import signal
import statistics
import sys
import types

MOST_OUTPUTS = 8


def checked(outputs: object) -> "dict[str, float]":
    if not isinstance(outputs, dict) or not 1 <= len(outputs) <= MOST_OUTPUTS:
        sys.exit(f"simulate() must return a dict of 1 to {MOST_OUTPUTS} numbers.")
    for name, value in outputs.items():
        if not isinstance(name, str) or not re.fullmatch(r"\w{1,40}", name, re.ASCII):
            sys.exit(f"The output {name!r} needs a name of up to 40 letters, digits and underscores.")
        if not isinstance(value, numbers.Real) or not math.isfinite(value):
            sys.exit(f"The output {name} is {value!r}, and must be a finite number.")
    return {name: float(value) for name, value in outputs.items()}


def figure(values: "list[float]") -> "dict[str, float]":
    ordered, tail = sorted(values), len(values) // 20
    mean, deviation = statistics.mean(values), statistics.stdev(values)
    return {"mean": mean, "deviation": deviation, "low": ordered[tail], "high": ordered[-1 - tail]}


def main(source: str, request: str) -> None:
    asked, results = json.loads(request), {}
    signal.signal(signal.SIGALRM, lambda *_: sys.exit(f"The runs took over {asked['seconds']} s together."))
    signal.alarm(asked["seconds"])
    if os.path.isdir("src"):  # noqa: PTH112
        sys.path.insert(1, "src")
    module = sys.modules["simulation_model"] = types.ModuleType("simulation_model")
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):  # noqa: PTH123
        exec(compile(source, "simulation_model.py", "exec"), vars(module))
        for run in sorted(range(asked["runs"]), reverse=asked["backwards"]):
            generator = random.Random(f"{asked['seed']}/{run}")
            results[run] = checked(module.simulate(dict(asked["variables"]), generator))
    if any(outputs.keys() != results[0].keys() for outputs in results.values()):
        sys.exit("simulate() must return the same outputs from every run.")
    figures = {name: figure([outputs[name] for outputs in results.values()]) for name in results[0]}
    digest = hashlib.sha256(json.dumps(results, sort_keys=True).encode()).hexdigest()[:16]
    print("\n" + json.dumps({"figures": figures, "digest": digest, "changes": {}}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
