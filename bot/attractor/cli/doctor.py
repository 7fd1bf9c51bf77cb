"""`attractor doctor`: whether this machine and this repository are ready."""

import os
from pathlib import Path

import click

from attractor.cli import options
from attractor.cli.output import show, show_json
from attractor.cli.signals import run_interruptibly

_SIGNS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "error": ("✗", "red")}
_MARGIN = 13


@click.command()
@click.option("--tests", is_flag=True, help="Also set the project up and run its tests, as the bot would.")
@options.as_json
def doctor(tests: bool, as_json: bool) -> None:
    """Check git, the sandbox, keys, settings and pipelines."""
    from dataclasses import asdict

    from attractor.cli.checkup import examine
    from attractor.views.figures import counted
    from attractor.views.lines import Span

    checks = run_interruptibly(examine(Path.cwd(), dict(os.environ), tests))
    errors, warnings = (sum(check.status == status for check in checks) for status in ("error", "warning"))
    if as_json:
        show_json({"passed": not errors, "checks": list(map(asdict, checks))})
    else:
        for check in checks:
            sign, style = _SIGNS[check.status]
            message = check.message.replace("\n", "\n" + " " * _MARGIN)
            show([[Span(f"{sign} {check.name}".ljust(_MARGIN), style), message]])
        verdict = f"{counted(errors, 'problem')} to put right" if errors else "Nothing is broken"
        show([["\n", Span(verdict, "bold"), f", with {counted(warnings, 'warning')}." if warnings else "."]])
    raise SystemExit(int(bool(errors)))
