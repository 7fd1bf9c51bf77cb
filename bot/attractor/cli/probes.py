"""`attractor probes`: holds what was observed of a run against what was expected."""

import json
import sys
from pathlib import Path

import click

from attractor.cli import options
from attractor.cli.output import say, show, show_json, write
from attractor.cli.signals import run_interruptibly
from attractor.record.faults import Fault


@click.group()
def probes() -> None:
    """Check contract probes, in autocontext's formats."""


@probes.command()
@click.option("--suite", required=True, metavar="FILE", help="The suite's JSON, or - for standard input.")
@options.as_json
def check(suite: str, as_json: bool) -> None:
    """Check a suite of probes. Exits with 1 if one fails, or if the suite is malformed."""
    from attractor.checks.probes.judging import as_data, judge, passed
    from attractor.checks.probes.reading import read
    from attractor.checks.probes.shapes import Suite
    from attractor.views.probes import probes_for_terminal

    verdicts = run_interruptibly(judge(read(Suite, *_content(suite))))
    if as_json:
        show_json(as_data(verdicts))
    else:
        show(probes_for_terminal(verdicts))
    raise SystemExit(int(not passed(verdicts)))


@probes.command()
@click.option("--trace", required=True, metavar="FILE", help="The trace's JSON, or - for standard input.")
@click.option("--output", default="-", metavar="FILE", help="Write the suite there, and don't print it.")
@options.as_json
def extract(trace: str, output: str, as_json: bool) -> None:
    """Make a suite of a trace's observations and expectations."""
    from attractor.checks.probes import extracting
    from attractor.checks.probes.reading import read
    from attractor.checks.probes.shapes import Trace

    content, name = _content(trace)
    suite = extracting.extract(read(Trace, content, name), name)
    # Nothing is blotted out, or a probe that looks for a leaked secret would pass.
    text = json.dumps(suite.as_json(), indent=2).replace("##[", "#\\u0023[") + "\n"
    if output == "-":
        write(text)
        return
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    Path(output).write_text(text)
    if as_json:
        show_json({"written": [output]})
    else:
        say(f"Wrote {output}")


def _content(path: str) -> tuple[bytes, str]:
    """With its name in messages."""
    from attractor.checks.probes.reading import MAX_BYTES

    if path == "-":
        return sys.stdin.buffer.read(MAX_BYTES + 1), "standard input"
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_BYTES + 1), path
    except OSError as error:
        raise Fault(f"{path} can't be read ({error.strerror}). Check the path and its permissions.") from None
